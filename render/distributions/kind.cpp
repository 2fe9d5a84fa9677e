#include "render/distributions/kind.h"

#include <algorithm>

#include "render/node/config_text.h"
#include "render/node/unit.h"

namespace nodesmith {

std::string text_on_node(const Facts& facts, const std::string& path) {
  return read_bounded(*facts.files, path).value_or(std::nullopt).value_or("");
}

std::string system_id(const Facts& facts) {
  const std::string own = text_on_node(facts, "/etc/os-release");
  Environment release;
  read_environment_file(own.empty() ? text_on_node(facts, "/usr/lib/os-release") : own, release);
  return release["ID"];
}

bool is_in_charge(const Facts& facts, std::string_view prefix, const std::string& trace) {
  if (std::ranges::any_of(facts.daemons, [&](const Daemon& any) { return any.unit.starts_with(prefix); })) return true;
  if (facts.running("kubelet") != nullptr || !facts.files->exists(trace)) return false;
  const auto is_own = [&](const std::string& unit) { return unit.starts_with(prefix); };
  const Strings enabled = facts.files->list(path_under(unit_folder, "multi-user.target.wants")).value_or(Strings());
  return std::ranges::any_of(enabled, is_own) || !load_unit(*facts.files, "kubelet.service").value_or(Unit()).file;
}

}  // namespace nodesmith
