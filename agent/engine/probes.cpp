#include "agent/engine/probes.h"

#include <algorithm>

#include "agent/engine/cri.h"
#include "base/secrets.h"
#include "render/node/containerd_setup.h"

namespace nodesmith {
namespace {

constexpr Duration short_patience = 5s;

std::vector<HealthCheck> checks_of(const Ledger& ledger) {
  std::vector<HealthCheck> checks;
  for (const auto& [name, owner] : ledger.owners) {
    for (const auto& check : owner.health_checks) {
      if (std::ranges::find(checks, check) == checks.end()) checks.push_back(check);
    }
  }
  return checks;
}

std::string title_of(const HealthCheck& check) {
  return cat("the health check `", mask_secrets(join(check.command, " ")), '`');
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

Status serves_cri(const Node& node, const ContainerdSetup& setup, bool with_handlers) {
  const CriStatus status = TRY(ask_cri(TRY(node.root.outside(setup.socket()))));
  if (!status.runtime_ready) return fail(Reason::CriUnhealthy, "", "CRI says that the runtime is not ready");
  if (!with_handlers || !status.handlers) return {};
  for (const auto& handler : setup.members(config_key::runtime({"containerd", "runtimes"}))) {
    if (!is_among(handler, *status.handlers))
      return fail(Reason::CriUnhealthy, "", cat("CRI does not serve the handler \"", handler, '"'));
  }
  return {};
}

}  // namespace

Probes::Probes(const Node& node, const Plan& plan, const Ledger& before, Timing timing, Problems& warnings)
    : node_(&node),
      facts_(plan.facts),
      timing_(timing),
      warnings_(&warnings),
      kubelet_(node, plan.facts, timing, warnings) {
  const UnitState state = node.systemd()->state(facts_.containerd_unit).value_or(UnitState());
  containerd_started_ = state.started;
  if (state.loaded) {
    const Status up = wait_for_cri(short_patience, false);
    cri_was_up_ = up.has_value();
    if (!up)
      warnings.push_back(
          {Reason::UnhealthyBefore, facts_.containerd_unit, cat("before the change, ", up.error().message)});
  }
  for (const auto& check : checks_of(before)) {
    const Finished finished = run_check(node, check, {});
    if (finished.succeeded()) continue;
    failing_before_.push_back(check);
    warnings.push_back({Reason::UnhealthyBefore, title_of(check), cat("before the change, it ", finished.failure)});
  }
}

Status Probes::wait_for_cri(Duration patience, bool with_handlers) const {
  const ContainerdSetup setup = TRY(load_containerd(facts_));
  for (const Moment deadline = now() + patience;; pause_for(250ms)) {
    const UnitState state = TRY(node_->systemd()->state(facts_.containerd_unit));
    if (!state.loaded) return {};
    if (!state.running() && !state.busy)
      return fail(Reason::CriUnhealthy, facts_.containerd_unit, "containerd is not running");
    const Status serves = serves_cri(*node_, setup, with_handlers);
    if (serves) return {};
    // containerd loads its plugins once, before it listens. So an answer without CRI or a handler is final.
    const bool final = contains(serves.error().message, "does not serve");
    if (final || now() >= deadline) return fail(Reason::CriUnhealthy, facts_.containerd_unit, serves.error().message);
  }
}

Status Probes::containerd(const Announce& announce) const {
  const UnitState state = TRY(node_->systemd()->state(facts_.containerd_unit));
  const bool restarted = state.started != containerd_started_;
  if (!state.loaded || (!cri_was_up_ && !restarted)) return {};
  TRY(announce("probe " + facts_.containerd_unit, timing_.step + 10s));
  Status up = wait_for_cri(cri_was_up_ ? timing_.step : short_patience, restarted);
  if (up || cri_was_up_) return up;
  add_problems(*warnings_,
               {{Reason::UnhealthyBefore, facts_.containerd_unit, cat("after the change too, ", up.error().message)}});
  return {};
}

Status Probes::kubelet(const Announce& announce, bool wary) const {
  if (!TRY(node_->systemd()->state(facts_.kubelet_unit)).loaded) return {};
  TRY(announce("probe " + facts_.kubelet_unit, kubelet_.longest()));
  return kubelet_.check(wary, *warnings_);
}

Status Probes::health_checks(const Announce& announce, const Ledger& ledger, Strings& output) const {
  for (const auto& check : checks_of(ledger)) {
    TRY(announce("run " + replace_all(title_of(check), "\n", " "), check.timeout));
    const Finished finished = run_check(*node_, check, check.timeout);
    if (finished.succeeded()) continue;
    if (std::ranges::find(failing_before_, check) != failing_before_.end()) {
      add_problems(*warnings_,
                   {{Reason::UnhealthyBefore, title_of(check), cat("after the change too, it ", finished.failure)}});
      continue;
    }
    output = output_excerpt(finished.output);
    return fail(Reason::HealthCheckFailed, title_of(check), cat("it ", finished.failure));
  }
  return {};
}

}  // namespace nodesmith
