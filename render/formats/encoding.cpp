#include "render/formats/encoding.h"

#include <utf8.h>

namespace nodesmith {

bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"); }

Result<std::string> as_utf8(std::string_view bytes, std::string_view name) {
  if (!is_utf16(bytes)) return std::string(bytes);
  const auto damaged = [&] {
    return fail(Reason::InvalidSyntax, std::string(name), "it starts as UTF-16, but is cut short or damaged");
  };
  if (bytes.size() % 2 != 0) return damaged();
  const std::size_t high = bytes.front() == '\xFF' ? 1 : 0;
  std::u16string units;
  for (std::size_t at = 2; at < bytes.size(); at += 2) {
    const auto byte = [&](std::size_t index) -> unsigned { return static_cast<unsigned char>(bytes[at + index]); };
    units += static_cast<char16_t>(byte(high) << 8U | byte(1 - high));
  }
  // iconv would load a module for this, which the image does not have.
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    return damaged();
  }
}

}  // namespace nodesmith
