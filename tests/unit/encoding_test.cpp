#include "render/formats/encoding.h"

#include "render/formats/yaml.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

using namespace std::string_view_literals;

TEST_CASE("UTF-8 has no overlong form, no surrogate and nothing beyond U+10FFFF") {
  for (const auto text : {""sv, "a\0b"sv, "\u00E9\u4E2D\uFFFF\U0010FFFF"sv}) CHECK(is_utf8(text));
  for (const auto* text : {"\x80", "a\xC3", "\xC3(", "\xC0\x80", "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xED\xA0\x80",
                           "\xF4\x90\x80\x80", "\xF8\x88\x80\x80\x80"}) {
    CAPTURE(escaped(text));
    CHECK_FALSE(is_utf8(text));
  }
}

TEST_CASE("UTF-16 is converted in either byte order, and other bytes stay") {
  CHECK(must(as_utf8("\xFF\xFEx\0\x3D\xD8\x00\xDE"sv, "f")) == "x\U0001F600");
  CHECK(must(as_utf8("\xFE\xFF\0x\xD8\x3D\xDE\x00"sv, "f")) == "x\U0001F600");
  CHECK(must(as_utf8("\xFF\xFE", "f")).empty());
  CHECK(must(as_utf8("x\xFF", "f")) == "x\xFF");
}

TEST_CASE("UTF-16 with half a unit or half a pair is refused") {
  for (const auto bytes : {"\xFF\xFEx"sv, "\xFF\xFE\x3D\xD8"sv, "\xFF\xFE\x3D\xD8x\0"sv, "\xFF\xFE\x00\xDE"sv}) {
    CAPTURE(escaped(bytes));
    CHECK_FALSE(as_utf8(bytes, "f"));
  }
}

TEST_CASE("YAML's escapes for a next line and a no-break space give UTF-8") {
  CHECK(must(parse_first_yaml(R"("\u4E2D\N\_\u00E9")", "f")).text == "\u4E2D\xC2\x85\u00A0\u00E9");
}

}  // namespace
}  // namespace nodesmith
