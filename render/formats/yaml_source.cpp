#include "render/formats/yaml_source.h"

#include <algorithm>

#include "base/text.h"
#include "render/formats/encoding.h"
#include "render/formats/line_place.h"

namespace nodesmith {
namespace {

constexpr auto none = std::string::npos;

/// JSON writes a character beyond U+FFFF as two escapes, and YAML as one.
std::string with_whole_characters(std::string_view text) {
  constexpr std::size_t escape = 6;
  const auto half_at = [&](std::size_t at, std::int64_t base) {
    const bool there = at + escape <= text.size() && text.substr(at, 2) == "\\u";
    const std::int64_t half = there ? parse_integer(text.substr(at + 2, 4), 16).value_or(0) - base : -1;
    return half < 0x400 ? half : -1;
  };
  constexpr std::string_view hex = "0123456789abcdef";
  std::string whole;
  whole.reserve(text.size());
  std::size_t copied = 0;
  for (auto at = text.find('\\'); at != none; at = text.find('\\', std::max(at + 2, copied))) {
    const std::int64_t high = half_at(at, 0xD800);
    const std::int64_t low = high < 0 ? -1 : half_at(at + escape, 0xDC00);
    if (low < 0) continue;
    whole.append(text.substr(copied, at - copied)).append("\\U");
    const auto point = static_cast<unsigned>(0x10000 + (high * 0x400) + low);
    for (unsigned shift = 32; shift > 0; shift -= 4) whole += hex[point >> (shift - 4) & 15U];
    copied = at + (2 * escape);
  }
  whole += text.substr(copied);
  return whole;
}

/// yaml-cpp holds back all tokens of what may yet turn out to be a key, at over 100 bytes for each byte of JSON.
/// Nothing after "---" on the same line can be a key.
std::string with_document_start(std::string json) {
  const std::size_t bracket = json.find_first_of("{[");
  const std::size_t line = json.rfind('\n', bracket) + 1;
  json.replace(line, bracket - line, "--- ");
  return json;
}

std::string hint_for_line(std::string_view line, int number) {
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t") && !trim(line).starts_with('"'))
    return cat("line ", number, ": indent with spaces, not tabs");
  if (line.starts_with("```")) return "remove the Markdown fence";
  if (trim(line).starts_with("//")) return cat("line ", number, ": \"//\" starts no comment in YAML or JSON");
  const std::string_view lookalike = lookalike_in(line.substr(0, line.find('#')));
  return lookalike.empty() ? "" : cat("line ", number, " has ", lookalike);
}

}  // namespace

Result<std::string> yaml_source(std::string_view bytes, std::string_view name) {
  std::string text = TRY(as_utf8(bytes, name));
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  // `cat` leaves each file's mark at the start of a line.
  text = replace_all(std::move(text), "\n\uFEFF", "\n");
  const std::string_view content = trim(text);
  if (contains(content, "\r") && !contains(content, "\n"))
    return fail(Reason::InvalidSyntax, line_place(name, 1), "lines must end in LF or CRLF, not in CR alone");
  if (!content.starts_with('{') && !content.starts_with('[')) return text;
  return with_whole_characters(with_document_start(std::move(text)));
}

std::string syntax_hint(std::string_view text, int line) {
  std::string hint;
  for (int number = 1; number <= line && !text.empty(); ++number) {
    const std::string_view one = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(one.size() + 1, text.size()));
    if (trim(one).empty() || trim(one) == "{" || trim(one).starts_with('#')) continue;
    // A key that is not recognised as one runs on, so the parser stops only at the next.
    if (std::string found = hint_for_line(one, number); !found.empty() || number < line) hint = std::move(found);
  }
  return hint;
}

std::string_view lookalike_in(std::string_view text) {
  for (const auto& [character, name] : {std::pair{"\u00A0", "a no-break space"},
                                        {"\u3000", "a full-width space"},
                                        {"\uFF1A", "a full-width colon"},
                                        {"\u200B", "a zero-width space"}}) {
    if (contains(text, character)) return name;
  }
  return "";
}

}  // namespace nodesmith
