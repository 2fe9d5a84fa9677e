#include "render/formats/quantity.h"

#include "base/text.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

TEST_CASE("a quantity's unit is all that follows its number") {
  const Quantity quantity = parse_quantity("1.50Gi ").value();
  CHECK(quantity.number == 1.5);
  CHECK(cat(quantity.digits, '|', quantity.unit) == "1.50|Gi ");
  CHECK(parse_quantity("1E", std::chars_format::general).value().unit.size() == 1);
  CHECK_FALSE(parse_quantity("Gi"));
  CHECK_FALSE(parse_quantity("."));
}

TEST_CASE("sizes are read as Kubernetes writes them") {
  CHECK(parse_size("1024") == 1024U);
  CHECK(parse_size("2k") == 2000U);
  CHECK(parse_size("500M") == 500'000'000U);
  CHECK(parse_size("10Gi") == 10ULL << 30U);
  CHECK(parse_size("1.5Gi") == 3ULL << 29U);
  CHECK(parse_size("2GiB") == 2ULL << 30U);
  for (const auto* text : {"", "Gi", "-1", "1.5", "1.Gi", ".5Gi", "1.2.3G", "500m", "1Gb", "1iB", "1e3", "16Ei"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_size(text));
  }
}

TEST_CASE("sizes are printed to a tenth of their unit") {
  CHECK(size_text(1023) == "1023 B");
  CHECK(size_text(4096) == "4 KiB");
  CHECK(size_text((1U << 20U) - 1) == "1 MiB");
  CHECK(size_text(3ULL << 29U) == "1.5 GiB");
  CHECK(size_text(UINT64_MAX) == "16 EiB");
  CHECK(parse_size(size_text(3ULL << 29U)) == 3ULL << 29U);
}

TEST_CASE("a size is exact where a double is not") {
  CHECK(parse_size("9007199254740993") == 9'007'199'254'740'993U);
  CHECK(parse_size("15Ei") == 15ULL << 60U);
  CHECK(parse_size("3E") == 3'000'000'000'000'000'000U);
}

TEST_CASE("a count is whole, however it is spelt") {
  for (const auto* text : {"2", " +2 ", "2.0", "2000m", "2e0", "0.002k"}) {
    CAPTURE(text);
    CHECK(parse_count(text) == 2);
  }
  CHECK(parse_count("2Ki") == 2048);
  for (const auto* text : {"", "0.5", "500m", "-1", "2K", "2KiB", "1P", "inf", "nan", "1e999"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_count(text));
  }
}

}  // namespace
}  // namespace nodesmith
