#include "base/architecture.h"

#include <array>
#include <bit>

namespace nodesmith {
namespace {

struct Architecture {
  std::string_view name;
  std::string_view kernel_name;
  unsigned elf_machine;
  std::endian order = std::endian::little;
};

constexpr std::array<Architecture, 6> architectures{{
    {"amd64", "x86_64", 62},
    {"arm64", "aarch64", 183},
    {"ppc64le", "ppc64le", 21},
    {"s390x", "s390x", 22, std::endian::big},
    {"riscv64", "riscv64", 243},
    {"loong64", "loongarch64", 258},
}};

}  // namespace

Strings known_architectures() {
  Strings names;
  for (const auto& known : architectures) names.emplace_back(known.name);
  return names;
}

std::optional<std::string> architecture_named(std::string_view name) {
  const std::string wanted = lower(name);
  for (const auto& known : architectures) {
    if (wanted == known.name || wanted == known.kernel_name) return std::string(known.name);
  }
  return std::nullopt;
}

std::optional<std::string> architecture_of(std::string_view start) {
  constexpr std::string_view elf_of_64_bits = "\177ELF\2";
  if (start.size() < program_header_bytes || !start.starts_with(elf_of_64_bits)) return std::nullopt;
  const auto byte = [&](std::size_t at) -> unsigned { return static_cast<unsigned char>(start[at]); };
  const std::endian order = byte(5) == 2 ? std::endian::big : std::endian::little;
  const unsigned machine = order == std::endian::big ? byte(18) << 8U | byte(19) : byte(19) << 8U | byte(18);
  for (const auto& known : architectures) {
    if (machine == known.elf_machine && order == known.order) return std::string(known.name);
  }
  return std::nullopt;
}

}  // namespace nodesmith
