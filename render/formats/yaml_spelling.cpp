#include "render/formats/yaml_spelling.h"

#include <array>
#include <cctype>
#include <charconv>

namespace nodesmith {
namespace {

bool consists_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

std::optional<std::string> integer_json(std::string_view digits) {
  int base = digits.starts_with('0') ? 8 : 10;
  for (const auto& [prefix, radix] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (digits.starts_with(prefix)) base = radix;
  }
  if (base == 10) return consists_of(digits, "0123456789") ? std::optional(cat(digits)) : std::nullopt;
  if (digits.size() > 1 && contains("xob", digits.substr(1, 1))) digits.remove_prefix(2);
  const auto number = is_word(digits, "") ? parse_integer(digits, base) : std::nullopt;
  return number ? std::optional(cat(*number)) : std::nullopt;
}

std::optional<std::string> fraction(std::string_view digits) {
  if (!consists_of(digits, "0123456789.e+-") || digits.starts_with('-')) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  // Without an exponent, because readers disagree on whether "1e6" is a number.
  std::array<char, 400> buffer{};
  return std::string(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::fixed).ptr);
}

std::optional<std::string> number_json(std::string_view text) {
  if (!consists_of(text.substr(0, 1), "0123456789+-.")) return std::nullopt;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string digits = replace_all(lower(text), "_", "");
  auto number = integer_json(digits);
  if (!number) number = fraction(digits);
  return number && negative && *number != "0" ? cat('-', *number) : number;
}

/// Errs towards quotes: dates, "1:30" and "=" are not strings to every reader.
bool is_safe_without_quotes(std::string_view text) {
  if (!is_word(text, "-_./%") || parse_yaml_boolean(text) || lower(text) == "null") return false;
  if (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/') return true;
  const bool has_radix = is_among(lower(text.substr(0, 2)), {"0x", "0o", "0b"});
  return std::isdigit(static_cast<unsigned char>(text[0])) != 0 && is_word(text, ".%") && !has_radix &&
         !number_json(text);
}

/// JSON allows these characters as they are, but YAML 1.1 rejects them or takes them for line ends.
std::string with_yaml_escapes(std::string quoted) {
  constexpr std::string_view hex = "0123456789abcdef";
  for (unsigned byte = 0x80; byte < 0xA0; ++byte) {
    quoted = replace_all(std::move(quoted), cat('\xC2', static_cast<char>(byte)),
                         cat("\\u00", hex[byte >> 4U], hex[byte & 15U]));
  }
  for (const auto& [character, escape] :
       {std::pair{"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}, {"\ufffe", "\\ufffe"}, {"\uffff", "\\uffff"}}) {
    quoted = replace_all(std::move(quoted), character, escape);
  }
  return quoted;
}

std::string bracketed(const Yaml& value, const std::string& inside) {
  return value.kind == Yaml::Kind::Map ? cat('{', inside, '}') : cat('[', inside, ']');
}

}  // namespace

std::string scalar_json(const Yaml& value) {
  if (value.is_null()) return "null";
  if (value.quoted) return json_string(value.text);
  if (const auto truth = parse_yaml_boolean(value.text)) return *truth ? "true" : "false";
  return number_json(value.text).value_or(json_string(value.text));
}

std::string YamlStyle::word(std::string_view text) const {
  return !json && is_safe_without_quotes(text) ? cat(text) : with_yaml_escapes(json_string(text));
}

std::string YamlStyle::flow(const Yaml& value) const {
  if (value.is_null() || value.kind == Yaml::Kind::Scalar) {
    const std::string typed = scalar_json(value);
    return typed.starts_with('"') ? word(value.text) : typed;
  }
  Strings parts;
  for (const auto& item : value.items) {
    parts.push_back(cat(value.kind == Yaml::Kind::Map ? cat(word(item.key), ':', space) : "", flow(item)));
  }
  return bracketed(value, join(parts, cat(',', space)));
}

std::string YamlStyle::spread(const Yaml& value, const std::string& indent) const {
  if (value.items.empty()) return flow(value);
  const std::string inner = indent + step;
  Strings lines;
  for (const auto& item : value.items) {
    const std::string label = value.kind == Yaml::Kind::Map ? cat(word(item.key), ':', space) : "";
    lines.push_back(cat(line_end, inner, label, spread(item, inner)));
  }
  return bracketed(value, cat(join(lines, ","), line_end, indent));
}

std::string YamlStyle::block(const Yaml& value, const std::string& indent) const {
  if (value.items.empty()) return cat(' ', flow(value));
  const bool is_map = value.kind == Yaml::Kind::Map;
  const std::string inner = indent + (is_map ? step : list_step);
  // The items of an item line up with the first, which follows the dash.
  const auto after_dash = [&](const Yaml& item) {
    if (item.kind != Yaml::Kind::Map || item.items.empty()) return flow(item);
    Strings members;
    for (const auto& member : item.items) members.push_back(cat(word(member.key), ':', block(member, inner + "  ")));
    return join(members, cat(line_end, inner, "  "));
  };
  std::string lines;
  for (const auto& item : value.items) {
    lines += cat(line_end, inner, is_map ? cat(word(item.key), ':', block(item, inner)) : cat("- ", after_dash(item)));
  }
  return lines;
}

}  // namespace nodesmith
