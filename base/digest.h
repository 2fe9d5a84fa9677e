// SHA-256 and base64, from OpenSSL.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace nodesmith {

/// For bytes that come in parts.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  /// As `sha256` gives it. The next `add` starts a new digest.
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// 64 lower-case hex digits.
std::string sha256(std::string_view bytes);

std::string base64(std::string_view bytes);

/// Skips white space. Nothing if `text` is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace nodesmith
