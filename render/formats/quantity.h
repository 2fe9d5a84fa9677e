// Kubernetes quantities: a number and a unit.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace nodesmith {

/// It points into the text that it was read from.
struct Quantity {
  double number = 0;
  std::string_view digits;  ///< The number as it is written.
  std::string_view unit;    ///< All that follows. Each reader says which it takes.
};

/// Nothing if `text` does not start with a number. Only under `general` may that have an exponent.
std::optional<Quantity> parse_quantity(std::string_view text, std::chars_format format = std::chars_format::fixed);
/// 0.001 for "m", 1 for "", 1000 for "k" or "K", 1024 for "Ki". Nothing for what is no unit.
std::optional<double> factor_of(std::string_view unit);

/// Reads "1024" (bytes), "500M" (powers of 1000), "1.5Gi" or "2GiB" (powers of 1024).
std::optional<std::uint64_t> parse_size(std::string_view text);
/// The count that "2", "2.0", "2000m", "2e0" or "2Ki" spells. Nothing for a fraction, a negative or no quantity.
std::optional<std::int64_t> parse_count(std::string_view text);

}  // namespace nodesmith
