#include "render/node/hardware.h"

namespace nodesmith {

std::optional<Ranges> parse_ranges(std::string_view list) {
  Ranges ranges;
  for (const auto& range : split(list, ',')) {
    const Strings ends = split(trim(range), '-');
    const auto first = parse_integer(ends.front());
    const auto last = parse_integer(ends.back());
    if (!first || !last || ends.size() > 2 || *first > *last) return std::nullopt;
    ranges.emplace_back(*first, *last);
  }
  return ranges;
}

Result<std::int64_t> memory_bytes(const NodeFiles& node) {
  const Strings words = split(single_spaced(TRY(node.read("/proc/meminfo")).value_or("")), ' ');
  return words.size() > 1 && words[0] == "MemTotal:" ? 1024 * parse_integer(words[1]).value_or(0) : 0;
}

}  // namespace nodesmith
