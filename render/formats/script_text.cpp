#include "render/formats/script_text.h"

namespace nodesmith {

std::string clean_script(std::string text) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (contains(text, {"\0", 1})) return text;
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return replace_all(std::move(text), "\r\n", "\n");
}

Strings shebang_of(std::string_view text) {
  if (!text.starts_with("#!")) return {};
  const std::string_view line = trim(text.substr(0, text.find('\n')).substr(2));
  const auto blank = line.find_first_of(" \t");
  if (blank == std::string_view::npos) return line.empty() ? Strings() : Strings{cat(line)};
  return {cat(line.substr(0, blank)), cat(trim(line.substr(blank)))};
}

}  // namespace nodesmith
