// SHA-256 and base64, from OpenSSL.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct SHA256state_st;

namespace nodesmith {

/// For bytes that come in parts.
class Sha256 {
 public:
  Sha256();
  Sha256(const Sha256&) = delete;
  Sha256& operator=(const Sha256&) = delete;

  void add(std::string_view bytes);
  /// As `sha256` gives it. Nothing may be added afterwards.
  std::string hex();

 private:
  std::shared_ptr<SHA256state_st> context_;
};

/// 64 lower-case hex digits.
std::string sha256(std::string_view bytes);

std::string base64(std::string_view bytes);

/// Skips white space. Nothing if `text` is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace nodesmith
