// A node's CPUs and memory, as its kernel lists them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/node_files.h"

namespace nodesmith {

constexpr const char* online_cpus = "/sys/devices/system/cpu/online";

/// The first and the last number of each.
using Ranges = std::vector<std::pair<std::int64_t, std::int64_t>>;
/// "0-3,8", as the kernel lists CPUs and ports. Nothing for any other text.
std::optional<Ranges> parse_ranges(std::string_view list);

/// 0 if the node does not tell.
Result<std::int64_t> memory_bytes(const NodeFiles& node);

}  // namespace nodesmith
