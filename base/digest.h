// SHA-256 and base64, from OpenSSL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nodesmith {

/// 64 lower-case hex digits.
std::string sha256(std::string_view bytes);

std::string base64(std::string_view bytes);

/// Skips white space. Nothing if `text` is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace nodesmith
