#include "base/text.h"

#include <utf8.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace nodesmith {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool is_among(std::string_view word, const Strings& words) { return std::ranges::find(words, word) != words.end(); }

void add_once(Strings& words, const std::string& word) {
  if (!is_among(word, words)) words.push_back(word);
}

bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.find(c) != std::string_view::npos;
  });
}

bool is_utf8(std::string_view text) {
  // Most text is ASCII, which this finds several times faster.
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }) ||
         utf8::is_valid(text.begin(), text.end());
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return (c < 0x20 && c != '\t') || c == 0x7F; });
}

std::string escaped(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  const bool is_text = is_utf8(text);
  std::string shown;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7F || (byte > 0x7F && !is_text)) {
      shown += cat("\\x", digits[byte >> 4U], digits[byte & 15U]);
    } else {
      shown += static_cast<char>(byte);
    }
  }
  return shown;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string single_spaced(std::string_view text) {
  std::string spaced;
  for (const char c : trim(text)) {
    const bool blank = std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!blank || !spaced.ends_with(' ')) spaced += blank ? ' ' : c;
  }
  return spaced;
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t copied = 0;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, copied)) {
    replaced.append(text, copied, at - copied).append(to);
    copied = at + from.size();
  }
  if (copied == 0) return text;
  replaced.append(text, copied);
  return replaced;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string whole;
  for (const auto& part : parts) {
    if (&part != parts.data()) whole += separator;
    whole += part;
  }
  return whole;
}

std::string some_of(Strings names, std::size_t most) {
  const std::size_t more = names.size() - std::min(names.size(), most);
  names.resize(names.size() - more);
  return cat(join(names, ", "), more == 0 ? "" : cat(" and ", more, " more"));
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.emplace_back(text);
  return parts;
}

Strings last_lines(std::string_view text, std::size_t count) {
  Strings lines = split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  if (lines.size() > count) lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(count));
  return lines;
}

std::string counted(std::size_t count, std::string_view noun) { return cat(count, ' ', noun, count == 1 ? "" : "s"); }

std::string host_and_port(std::string_view host, std::string_view port) {
  return contains(host, ":") ? cat('[', host, "]:", port) : cat(host, ':', port);
}

std::string octal(unsigned mode) { return cat(mode >> 9U & 7U, mode >> 6U & 7U, mode >> 3U & 7U, mode & 7U); }

std::optional<std::int64_t> parse_integer(std::string_view text, int base) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  using namespace std::chrono_literals;
  constexpr std::string_view digits = "0123456789";
  constexpr std::size_t most_digits = 9;
  if (text.empty() || text.size() > 32) return std::nullopt;
  const bool bare = text.find_first_not_of(digits) == std::string_view::npos;
  std::chrono::milliseconds total{};
  while (!text.empty()) {
    const auto count = text.substr(0, text.find_first_not_of(digits));
    text.remove_prefix(count.size());
    const auto unit = text.substr(0, text.find_first_of(digits));
    text.remove_prefix(unit.size());
    const auto number = parse_integer(count);
    if (!number || count.size() > most_digits) return std::nullopt;
    if (unit == "ms") {
      total += *number * 1ms;
    } else if (unit == "s" || bare) {
      total += *number * 1s;
    } else if (unit == "m" || unit == "min") {
      total += *number * 1min;
    } else if (unit == "h") {
      total += *number * 1h;
    } else {
      return std::nullopt;
    }
  }
  return total;
}

std::string duration_text(std::chrono::milliseconds duration) {
  return duration.count() % 1000 == 0 ? cat(duration.count() / 1000, "s") : cat(duration.count(), "ms");
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::string_view prefixes = "KMGTPE";
  if (bytes < 1024) return cat(bytes, " B");
  for (std::size_t power = 0;; ++power) {
    const auto tenths = std::llround(std::ldexp(static_cast<double>(bytes), -10 * static_cast<int>(power + 1)) * 10);
    if (tenths >= 10240) continue;
    return cat(tenths / 10, tenths % 10 == 0 ? "" : cat('.', tenths % 10), ' ', prefixes[power], "iB");
  }
}

std::string did_you_mean(std::string_view word, const Strings& known, std::size_t most_slips) {
  const std::string wanted = lower(word.substr(0, 100));
  const std::string* best = nullptr;
  std::size_t least = std::min((wanted.size() / 3) + 1, most_slips) + 1;
  for (const auto& candidate : known) {
    if (const auto distance = edit_distance(wanted, lower(candidate)); distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  return best == nullptr ? "" : cat("did you mean \"", *best, "\"?");
}

}  // namespace nodesmith
