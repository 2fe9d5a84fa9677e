#include "render/spec/rollout.h"

#include "tests/unit/support.h"

namespace nodesmith {
namespace {

/// The 7th of January 2030 is a Monday.
bool is_open(const std::string& window, std::string_view day, std::string_view time) {
  return must(Window::parse(window)).is_open(parse_utc(cat("2030-01-", day, 'T', time, "Z")).value());
}

TEST_CASE("a window includes its start and not its end") {
  CHECK(!is_open("Sat 02:00-06:00 UTC", "12", "01:59:59"));
  CHECK(is_open("Sat 02:00-06:00 UTC", "12", "02:00:00"));
  CHECK(is_open("Sat 02:00-06:00 UTC", "12", "05:59:59"));
  CHECK(!is_open("Sat 02:00-06:00 UTC", "12", "06:00:00"));
  CHECK(!is_open("Sat 02:00-06:00 UTC", "13", "03:00:00"));
}

TEST_CASE("a window that passes midnight belongs to the day on which it begins") {
  CHECK(is_open("Mon-Fri 22:00-04:00", "12", "03:00:00"));
  CHECK(!is_open("Mon-Fri 22:00-04:00", "07", "03:00:00"));
  CHECK(is_open("Sun 22:00-04:00", "07", "03:00:00"));
}

TEST_CASE("a window's offset moves it across the ends of the week") {
  CHECK(is_open("Mon 02:00-06:00 +08:00", "06", "18:00:00"));
  CHECK(!is_open("Mon 02:00-06:00 +08:00", "07", "02:00:00"));
  CHECK(is_open("Sun 22:00-24:00 UTC-03:30", "07", "01:30:00"));
}

TEST_CASE("a window may have lists of days, ranges that wrap, several parts, or no days") {
  CHECK(is_open("monday, Wed 00:00-24:00", "09", "23:59:59"));
  CHECK(!is_open("monday, Wed 00:00-24:00", "08", "12:00:00"));
  CHECK(is_open("Fri-Mon 01:00-02:00", "13", "01:00:00"));
  CHECK(is_open("Sat 01:00-02:00; Tue 03:00-04:00", "08", "03:00:00"));
  CHECK(is_open("01:00-02:00", "10", "01:00:00"));
}

TEST_CASE("a window that cannot be understood is refused") {
  const std::string text = GENERATE("", "Sat", "Sat 02:00", "Sa 02:00-06:00", "Sat 02:00-02:00", "Sat 02:00-24:01",
                                    "Sat 02:60-06:00", "Sat 02:00-06:00 Asia/Shanghai", "Sat 02:00-06:00 UTC now");
  INFO(text);
  const auto window = Window::parse(text);
  REQUIRE(!window);
  CHECK(window.error().reason == Reason::InvalidValue);
}

TEST_CASE("a budget rounds up, and is never none") {
  CHECK(Budget().of(0) == 1);
  CHECK(Budget().of(10) == 1);
  CHECK(Budget().of(11) == 2);
  CHECK(Budget{100, true}.of(7) == 7);
  CHECK(Budget{3, false}.of(100) == 3);
}

}  // namespace
}  // namespace nodesmith
