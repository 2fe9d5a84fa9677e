#include "agent/engine/probes.h"

#include <algorithm>

#include "base/secrets.h"
#include "render/node/containerd_setup.h"

namespace nodesmith {
namespace {

constexpr Duration short_patience = 5s;

/// Each distinct check, with a title that leaves out its arguments, since they may hold a password.
std::vector<std::pair<HealthCheck, std::string>> checks_of(const Ledger& ledger) {
  std::vector<std::pair<HealthCheck, std::string>> checks;
  for (const auto& [name, owner] : ledger.owners) {
    int number = 0;
    for (const auto& check : owner.health_checks) {
      const std::string title = cat("health check ", ++number, " of ", name, " (", check.command.front(), ')');
      if (std::ranges::none_of(checks, [&](const auto& known) { return known.first == check; }))
        checks.emplace_back(check, title);
    }
  }
  return checks;
}

/// Tries until it passes, or `patience` is used up.
Finished run_check(const Node& node, const HealthCheck& check, Duration patience) {
  const Moment deadline = now() + patience;
  Finished last = node.run({.arguments = check.command, .timeout = check.timeout, .chatty = true});
  while (!last.succeeded() && time_until(deadline) > 2s) {
    pause_for(1s);
    last = node.run({.arguments = check.command, .timeout = time_until(deadline), .chatty = true});
  }
  return last;
}

/// Empty if it serves them all.
std::string missing_handler(const ContainerdSetup& setup, const CriStatus& status) {
  for (const auto& handler : setup.members(config_key::runtime({"containerd", "runtimes"}))) {
    if (status.handlers && !is_among(handler, *status.handlers)) return handler;
  }
  return "";
}

}  // namespace

Probes::Probes(const Node& node, const Plan& plan, const Ledger& before, Timing timing, Problems& warnings)
    : node_(&node),
      facts_(plan.facts),
      timing_(timing),
      warnings_(&warnings),
      kubelet_(node, plan.facts, timing, warnings) {
  for (const auto& change : plan.files) {
    if (!change.after.exists()) deleted_names_.push_back(name_of(change.path));
  }
  const UnitState state = node.systemd()->state(facts_.containerd_unit).value_or(UnitState());
  containerd_started_ = state.started;
  if (state.loaded) {
    const auto up = wait_for_cri(state.busy ? timing.step : short_patience, false);
    cri_was_up_ = up.has_value();
    network_was_ready_ = up && up->network_ready;
    if (!up)
      warnings.push_back(
          {Reason::UnhealthyBefore, facts_.containerd_unit, cat("before the change, ", up.error().message)});
  }
  for (const auto& [check, title] : checks_of(before)) {
    const Finished finished = run_check(node, check, {});
    if (finished.succeeded()) continue;
    failing_before_.push_back(check);
    warnings.push_back({Reason::UnhealthyBefore, title, cat("before the change, it ", finished.failure)});
  }
}

Result<CriStatus> Probes::wait_for_cri(Duration patience, bool with_handlers) const {
  const ContainerdSetup setup = TRY(load_containerd(facts_));
  const auto unhealthy = [&](std::string why) {
    return fail(Reason::CriUnhealthy, facts_.containerd_unit, std::move(why));
  };
  for (const Moment deadline = now() + patience;; pause_for(250ms)) {
    const UnitState state = TRY(node_->systemd()->state(facts_.containerd_unit));
    if (!state.running() && !state.busy) return unhealthy("containerd is not running");
    const auto status = ask_cri(TRY(node_->root.outside(setup.socket())));
    if (!status && now() >= deadline) return unhealthy(status.error().message);
    if (!status) continue;
    // containerd loads its plugins once, before it listens, so these two answers are final.
    if (!*status) return unhealthy("it runs, but does not serve CRI");
    const CriStatus& cri = **status;
    if (const auto handler = with_handlers ? missing_handler(setup, cri) : ""; !handler.empty()) {
      return unhealthy(cat("CRI does not serve the handler \"", handler, '"'));
    }
    if (cri.runtime_ready && (cri.network_ready || !network_was_ready_)) return cri;
    if (now() >= deadline)
      return unhealthy(cat("CRI says that the ", cri.runtime_ready ? "pod network" : "runtime", " is not ready"));
  }
}

Result<bool> Probes::is_retired(const std::string& unit) const {
  return is_among(unit, deleted_names_) && !TRY(node_->systemd()->state(unit)).loaded;
}

Status Probes::containerd(const Announce& announce) const {
  const bool restarted = TRY(node_->systemd()->state(facts_.containerd_unit)).started != containerd_started_;
  if ((!cri_was_up_ && !restarted) || TRY(is_retired(facts_.containerd_unit))) return {};
  TRY(announce("probe " + facts_.containerd_unit, timing_.step + 10s));
  const auto up = wait_for_cri(cri_was_up_ ? timing_.step : short_patience, restarted);
  if (!up && cri_was_up_) return Failure(up.error());
  if (!up)
    add_problems(*warnings_, {{Reason::UnhealthyBefore, facts_.containerd_unit,
                               cat("after the change too, ", up.error().message)}});
  return {};
}

Status Probes::kubelet(const Announce& announce, bool wary) const {
  const bool absent = !kubelet_.was_up() && !TRY(node_->systemd()->state(facts_.kubelet_unit)).loaded;
  if (absent || TRY(is_retired(facts_.kubelet_unit))) return {};
  TRY(announce("probe " + facts_.kubelet_unit, kubelet_.longest()));
  return kubelet_.check(wary, *warnings_);
}

Status Probes::health_checks(const Announce& announce, const Ledger& ledger, Strings& output) const {
  for (const auto& [check, title] : checks_of(ledger)) {
    TRY(announce("run " + title, check.timeout));
    const Finished finished = run_check(*node_, check, check.timeout);
    if (finished.succeeded()) continue;
    if (std::ranges::find(failing_before_, check) != failing_before_.end()) {
      add_problems(*warnings_, {{Reason::UnhealthyBefore, title, cat("after the change too, it ", finished.failure)}});
      continue;
    }
    output = output_excerpt(finished.output);
    return fail(Reason::HealthCheckFailed, title, cat("it ", finished.failure));
  }
  return {};
}

}  // namespace nodesmith
