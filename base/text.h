// String operations that the standard library lacks.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nodesmith {

using Strings = std::vector<std::string>;

inline void append(std::string& to, std::string_view part) { to += part; }
inline void append(std::string& to, char part) { to += part; }
void append(std::string& to, std::integral auto number) { to += std::to_string(number); }

/// Concatenates strings, characters and integers.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string whole;
  (append(whole, parts), ...);
  return whole;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool is_among(std::string_view word, const Strings& words);
/// Appends `word` unless it is there.
void add_once(Strings& words, const std::string& word);

/// Whether `text` is not empty and has only ASCII letters, digits and characters of `others`.
bool is_word(std::string_view text, std::string_view others);
bool is_utf8(std::string_view text);
bool has_control_character(std::string_view text);
/// `text` with each control character as \xNN, and each byte outside ASCII too unless `text` is UTF-8.
std::string escaped(std::string_view text);

std::string_view trim(std::string_view text);
/// Trimmed, with one blank for each run of white space.
std::string single_spaced(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string join(const Strings& parts, std::string_view separator);

/// "a, b, c and 4 more"
std::string some_of(Strings names, std::size_t most = 3);
/// Keeps empty parts, so that `join` is its inverse.
Strings split(std::string_view text, char separator);

/// The last `count` lines that are not blank.
Strings last_lines(std::string_view text, std::size_t count);

/// "1 file", "2 files"
std::string counted(std::size_t count, std::string_view noun);

/// "a.example:443", or "[::1]:443"
std::string host_and_port(std::string_view host, std::string_view port);

/// "0644"
std::string octal(unsigned mode);

std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);

/// Reads "90" (seconds), "500ms", "10s" or "1h30m".
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);
std::string duration_text(std::chrono::milliseconds duration);

/// "512 B", "4 KiB", "1.5 GiB"
std::string size_text(std::uint64_t bytes);

/// `did you mean "x"?` for the closest of `known`, or nothing if none is close.
std::string did_you_mean(std::string_view word, const Strings& known, std::size_t most_slips = 100);

}  // namespace nodesmith
