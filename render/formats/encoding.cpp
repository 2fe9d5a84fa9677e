#include "render/formats/encoding.h"

#include <locale>

namespace nodesmith {

bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"); }

Result<std::string> as_utf8(std::string_view bytes, std::string_view name) {
  if (!is_utf16(bytes)) return std::string(bytes);
  const std::size_t high = bytes.front() == '\xFF' ? 1 : 0;
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const auto byte = [&](std::size_t index) -> unsigned { return static_cast<unsigned char>(bytes[at + index]); };
    units += static_cast<char16_t>(byte(high) << 8U | byte(1 - high));
  }
  // iconv would load a module for this, which the image does not have.
  const auto& codec = std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::u8string text(units.size() * 3, 0);
  std::mbstate_t state{};
  const char16_t* const end = units.data() + units.size();
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  codec.out(state, units.data(), end, read, text.data(), text.data() + text.size(), written);
  if (read != end || bytes.size() % 2 != 0)
    return fail(Reason::InvalidSyntax, std::string(name), "it starts as UTF-16, but is cut short or damaged");
  return std::string(text.data(), written);
}

}  // namespace nodesmith
