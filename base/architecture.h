// Processor architectures, by the names that Kubernetes gives them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace nodesmith {

/// "amd64", "arm64" and so on.
Strings known_architectures();
/// Also reads `uname -m`'s names, such as "aarch64", in any letter case.
std::optional<std::string> architecture_named(std::string_view name);

constexpr std::size_t program_header_bytes = 20;
/// Of the ELF file that starts with these bytes. Nothing for other files, and for a machine that is no known node's:
/// firmware, eBPF, 32-bit programs.
std::optional<std::string> architecture_of(std::string_view start);

}  // namespace nodesmith
