#include "base/digest.h"

// The functions that OpenSSL 3 prefers first set up its providers, which takes longer than most runs of ours.
#define OPENSSL_API_COMPAT 10101
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "base/text.h"

namespace nodesmith {
namespace {

const unsigned char* in(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

Sha256::Sha256() : context_(std::make_shared<SHA256_CTX>()) { SHA256_Init(context_.get()); }

void Sha256::add(std::string_view bytes) { SHA256_Update(context_.get(), bytes.data(), bytes.size()); }

std::string Sha256::hex() {
  constexpr std::string_view digits = "0123456789abcdef";
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  SHA256_Final(sum.data(), context_.get());
  std::string text;
  for (const unsigned byte : sum) text += {digits[byte >> 4U], digits[byte & 15U]};
  return text;
}

std::string sha256(std::string_view bytes) {
  Sha256 digest;
  digest.add(bytes);
  return digest.hex();
}

std::string base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(out(text), in(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](char c) { return contains(" \t\r\n", {&c, 1}); });
  // EVP_DecodeBlock takes "=" anywhere, and counts the padding as data.
  const std::size_t padding = packed.size() - std::min(packed.find('='), packed.size());
  if (padding > 2 || !packed.ends_with(std::string(padding, '='))) return std::nullopt;
  std::string bytes(packed.size(), '\0');
  const int size = EVP_DecodeBlock(out(bytes), in(packed), static_cast<int>(packed.size()));
  if (size < 0) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size) - padding);
  return bytes;
}

}  // namespace nodesmith
