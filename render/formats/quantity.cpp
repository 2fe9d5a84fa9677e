#include "render/formats/quantity.h"

#include <cmath>
#include <map>

#include "base/text.h"

namespace nodesmith {

std::optional<Quantity> parse_quantity(std::string_view text, std::chars_format format) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, format);
  if (error != std::errc()) return std::nullopt;
  return Quantity{number, {text.begin(), end}, {end, text.end()}};
}

std::optional<double> factor_of(std::string_view unit) {
  static const std::map<std::string_view, double> factors = {
      {"n", 1e-9},    {"u", 1e-6},    {"m", 1e-3},    {"", 1},        {"k", 1e3},    {"K", 1e3},
      {"M", 1e6},     {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"E", 1e18},   {"Ki", 0x1p10},
      {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}};
  const auto found = factors.find(unit);
  return found == factors.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity || text.starts_with('-')) return std::nullopt;
  std::string_view unit = trim(quantity->unit);
  if (unit.ends_with('B')) unit.remove_suffix(1);
  const double factor = factor_of(unit).value_or(0);
  // From the digits, since a double does not hold each size.
  const Strings parts = split(quantity->digits, '.');
  const auto digits = parse_integer(join(parts, ""));
  if (factor < 1 || !digits || is_among("", parts)) return std::nullopt;
  auto bytes = static_cast<__uint128_t>(*digits) * static_cast<std::uint64_t>(factor);
  if (parts.size() == 2) {
    if (unit.empty()) return std::nullopt;
    for (std::size_t i = 0; i < parts[1].size(); ++i) bytes /= 10;
  }
  if (bytes > UINT64_MAX) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto quantity = parse_quantity(text, std::chars_format::general);
  if (!quantity || !is_among(quantity->unit, {"n", "u", "m", "", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti"}))
    return std::nullopt;
  const double count = quantity->number * *factor_of(quantity->unit);
  // Kubernetes keeps nine decimals, so what is closer than that to a whole number is the product's rounding.
  const bool is_whole = count >= 0 && count < 0x1p53 && std::abs(count - std::round(count)) < 1e-10;
  return is_whole ? std::optional<std::int64_t>(std::llround(count)) : std::nullopt;
}

}  // namespace nodesmith
