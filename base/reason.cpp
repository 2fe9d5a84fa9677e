#include "base/reason.h"

#include <array>

namespace nodesmith {

std::span<const ReasonInfo> all_reasons() {
#define NODESMITH_ROW(name, exit_code, meaning) ReasonInfo{Reason::name, #name, exit_code, meaning},
  static constexpr std::array table{NODESMITH_REASONS(NODESMITH_ROW)};
#undef NODESMITH_ROW
  return table;
}

const ReasonInfo& about(Reason reason) { return all_reasons()[static_cast<std::size_t>(reason)]; }

Reason reason_named(std::string_view name) {
  for (const auto& info : all_reasons()) {
    if (info.name == name) return info.reason;
  }
  return Reason::Interrupted;
}

}  // namespace nodesmith
