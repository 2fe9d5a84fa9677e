// FNV-1a, for code that may not link OpenSSL. It notices a change, but not a forgery.
#pragma once

#include <cstdint>
#include <string_view>

namespace nodesmith {

/// Given an earlier result as `hash`, it goes on from there.
constexpr std::uint64_t fnv1a(std::string_view bytes, std::uint64_t hash = 0xCBF29CE484222325) {
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

}  // namespace nodesmith
