#include "base/secrets.h"

#include <algorithm>
#include <array>

namespace nodesmith {
namespace {

constexpr auto none = std::string::npos;

bool is_name_character(char c) { return is_word({&c, 1}, "_-"); }

std::string without_url_users(std::string line) {
  for (auto scheme = line.find("://"); scheme != none; scheme = line.find("://", scheme + 3)) {
    const std::size_t start = scheme + 3;
    const auto at = std::string_view(line).substr(start, line.find_first_of("/ \t\"'", start) - start).rfind('@');
    if (at != none) line.replace(start, at, secret_mask);
  }
  return line;
}

struct Assignment {
  std::string name;
  std::size_t value = none;  ///< Where its value starts.
};

/// The first credential on the line: "password: ", "TOKEN=", "--token ", "Bearer ".
Assignment secret_assignment(std::string_view line) {
  for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
    for (end = start; end < line.size() && is_name_character(line[end]);) ++end;
    const std::string name = lower(line.substr(start, end - start));
    const auto sign = line.find_first_not_of("\\\"' \t", end);
    if (sign == none) break;
    const bool secret = is_secret_name(name);
    if (secret && (line[sign] == ':' || line[sign] == '=')) {
      return {name, std::min(line.find_first_not_of(" \t", sign + 1), line.size())};
    }
    const bool scheme = line.substr(start).starts_with("Basic ") || name == "bearer";
    if (line[end] == ' ' && (scheme || (secret && name.starts_with("--")))) return {name, end + 1};
  }
  return {};
}

}  // namespace

bool is_secret_name(std::string_view name) {
  constexpr std::array<std::string_view, 13> endings = {
      "password",  "passwd",    "passphrase", "secret",      "token",         "keydata", "apikey",
      "accesskey", "secretkey", "privatekey", "credentials", "authorization", "header"};
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
  return letters == "auth" || std::ranges::any_of(endings, [&](auto ending) { return letters.ends_with(ending); });
}

std::string mask_secrets(std::string_view text) {
  Strings lines = split(text, '\n');
  bool in_private_key = false;
  std::size_t hidden_beyond = none;  // The indent of a secret whose value is on the lines beneath it.
  for (auto& line : lines) {
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent == none) continue;
    if (contains(line, "-----END ")) in_private_key = false;
    if (in_private_key || indent > hidden_beyond) {
      line.replace(indent, none, secret_mask);
      continue;
    }
    hidden_beyond = none;
    if (const auto key = line.find("PRIVATE KEY-----"); key != none && contains(line.substr(0, key), "-----BEGIN ")) {
      in_private_key = !contains(line, "-----END ");
      line.replace(key, none, cat("PRIVATE KEY----- ", secret_mask));
    }
    line = without_url_users(std::move(line));
    const auto [name, start] = secret_assignment(line);
    if (start == none) continue;
    const std::string value(trim(line.substr(start)));
    // The kubelet's config has a whole section of this name, with nothing secret in it.
    if (name == "authorization" && (value.empty() || value == "{")) continue;
    hidden_beyond = indent;
    if (!value.empty()) line.replace(start, none, secret_mask);
  }
  return join(lines, "\n");
}

std::string mask_values(std::string text, const std::map<std::string, std::string>& variables) {
  constexpr std::size_t shortest = 4;
  for (const auto& [name, value] : variables) {
    for (const auto& line : is_secret_name(name) ? split(value, '\n') : Strings()) {
      if (trim(line).size() >= shortest) text = replace_all(std::move(text), trim(line), secret_mask);
    }
  }
  return text;
}

std::string printable(std::string line) {
  std::erase_if(line, [](char c) { return has_control_character({&c, 1}); });
  if (!is_utf8(line)) std::ranges::replace_if(line, [](unsigned char c) { return c >= 0x80; }, '?');
  return line;
}

Strings output_excerpt(std::string_view output, std::size_t lines) {
  constexpr std::size_t longest = 400;
  Strings excerpt = last_lines(mask_secrets(output), lines);
  for (auto& line : excerpt) {
    if (line.size() > longest) line.replace(longest, none, "...");
    line = printable(std::move(line));
  }
  return excerpt;
}

}  // namespace nodesmith
