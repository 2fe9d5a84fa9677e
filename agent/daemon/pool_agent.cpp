#include "agent/daemon/pool_agent.h"

#include <algorithm>

#include "agent/daemon/needs.h"
#include "agent/daemon/notices.h"
#include "agent/daemon/ordered_revision.h"
#include "agent/daemon/outline.h"
#include "agent/engine/apply/probes.h"
#include "agent/engine/leaving.h"
#include "agent/engine/plan/intent.h"
#include "agent/engine/resources/scripts.h"
#include "agent/engine/state/retry_limits.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

using Said = NodeReport::State;

/// After that, the reboot is asked for again.
constexpr Duration time_to_shut_down = 10min;

/// With only the attempts that came after the one with this id.
Ledger since(Ledger ledger, const std::string& id) {
  const auto last = std::ranges::find(ledger.history, id, &Attempt::id);
  if (last != ledger.history.end()) ledger.history.erase(ledger.history.begin(), last + 1);
  return ledger;
}

}  // namespace

PoolAgent::PoolAgent(const Node& node, KubeClient client, const Membership& membership)
    : node_(&node),
      client_(client),
      membership_(membership),
      owner_("nodeprofile/" + membership.pool),
      link_(std::move(client), membership),
      readiness_(node, owner_) {}

Result<Input> PoolAgent::documents() {
  const Ledger ledger = read_ledger(node_->root).value_or(Ledger());
  const bool skipped = link_.node().value_or(PoolNode()).skipped;
  order_ = link_.order();
  std::string revision = skipped ? "" : order_.revision;
  // Even on a node that is skipped or has left, it must say how the turn that it took has ended.
  if (const auto last = link_.report(); revision.empty() && last && last->is_under_way()) revision = last->revision;
  if (revision.empty() && !skipped) revision = applied_in(ledger);
  if (std::exchange(revision_, revision) != revision) input_.reset();
  if (is_among(revision, {"", empty_revision})) return Input();
  if (input_) return *input_;

  auto input = read_revision(client_, membership_.name_space, membership_.pool, revision, ledger);
  if (input) return input_.emplace(*std::move(input));
  if (input.error().reason != Reason::ApiServerUnreachable) {
    begin_pass();
    const Fault fault{input.error()};
    pass_.note(Said::Refused, &fault);
    link_.send(pass_.next);
  }
  return input;
}

bool PoolAgent::is_superseded() {
  link_.catch_up();
  return !is_among(link_.order().revision, {"", revision_});
}

std::optional<Turn> PoolAgent::granted_turn() const {
  const auto node = link_.node();
  if (!node || !node->turn || node->turn->state != Turn::State::Granted) return std::nullopt;
  return node->turn->profile == membership_.pool && node->turn->revision == pass_.next.revision ? node->turn
                                                                                                : std::nullopt;
}

bool PoolAgent::take_turn(const Ledger& ledger) {
  if (!pass_.turn || pass_.turn->id == pass_.next.turn || (pass_.next.needs_drain && !pass_.turn->drained))
    return false;
  NodeReport taking = pass_.next;
  taking.state = Said::Changing;
  taking.turn = pass_.turn->id;
  taking.after = ledger.history.empty() ? "" : ledger.history.back().id;
  taking.changed = pass_.next.changed || pass_.next.applied != pass_.next.revision;
  taking.reason = taking.message = "";
  if (!link_.take(*pass_.turn, taking)) return false;
  log_step("take the node's turn");
  pass_.next = taking;
  return pass_.in_turn = true;
}

void PoolAgent::note_needs(const Plan& plan) {
  pass_.needs_turn = needs_turn(plan) || (owes_repair() && plan.touches_node());
  const auto is_taken_over = [&](const std::string& name) {
    return !plan.ledger.owners.contains(name) || plan.ledger.owners.at(name).is_partial();
  };
  pass_.next.inherits = pass_.next.applied.empty() && std::ranges::any_of(owners_, is_taken_over);
  pass_.next.needs_drain = plan.needs_drain;
  pass_.next.needs_reboot = owes_reboot(plan.ledger, owner_, node_->boot_id());
}

bool PoolAgent::may_proceed(const Plan& plan, const Request& request) {
  const auto is_held = [&](const Ledger& ledger) {
    return hold_on(input_digest(request.owners), ledger, node_->boot_id()).has_value();
  };
  supplied_ = pass_.next.revision;
  note_needs(plan);
  if (!pass_.needs_turn) return !plan.touches_node() || !is_held(plan.ledger);
  // A turn is good for one try, whichever process made it. The next turn is the leave to try again.
  if (pass_.in_turn ? is_held(since(plan.ledger, pass_.next.after)) : !take_turn(plan.ledger)) return false;
  leaving_ = plan.runtimes_given_up;
  pass_.lingers = reason_to_linger(plan, request);
  return !pass_.lingers;
}

/// A runtime's label goes first, so that no more pods come. Then its pods must end.
std::optional<Problem> PoolAgent::reason_to_linger(const Plan& plan, const Request& request) const {
  const Labels labels = link_.node().value_or(PoolNode()).labels;
  for (const auto& name : leaving_) {
    if (labels.contains(ready_label(name)))
      return Problem{Reason::HandlerInUse, name, "the node still has its ready label"};
  }
  const auto in_use = std::ranges::find(plan.warnings, Reason::HandlerInUse, &Problem::reason);
  return in_use == plan.warnings.end() || request.force ? std::nullopt : std::optional(*in_use);
}

bool PoolAgent::is_on_trial() const {
  const Order order = link_.order();
  return node_->live() && !order.before.empty() && order.revision != order.before &&
         order.revision == pass_.next.applied;
}

std::optional<Duration> PoolAgent::check_interval() const {
  if (is_on_trial() || !pass_.next.unhealthy.empty()) return 5s;
  return readiness_.runtimes().empty() ? std::nullopt : std::optional<Duration>(30s);
}

void PoolAgent::check() {
  auto report = link_.report();
  if (!report || now() < going_down_until_) return;
  readiness_.report_in(*report, pass_.lingers ? leaving_ : Strings());
  // Another pool's change may fail a check for a moment, and answers for that itself.
  const bool is_due = is_on_trial() && !report->needs_reboot && !link_.node().value_or(PoolNode()).turn;
  const auto fault = is_due ? failing_health_check(*node_, read_ledger(node_->root).value_or(Ledger())) : std::nullopt;
  pass_.next.unhealthy = report->unhealthy = fault ? outline_of(*fault) : "";
  link_.send(*report);
}

/// Until a change succeeds, or the node is found to be as its documents say and healthy.
bool PoolAgent::is_broken(const Report& report, const Ledger& ledger) const {
  if (report.ending == Ending::UndoFailed) return true;
  if (ledger.history.empty() || ledger.history.back().ending != Ending::UndoFailed) return false;
  return report.ending != Ending::Unchanged || (node_->live() && failing_health_check(*node_, ledger));
}

Status PoolAgent::reboot_if_due(const Ledger& ledger) {
  if (pass_.next.state != Said::Applied || !pass_.next.needs_reboot || !pass_.turn || !pass_.turn->reboot) return {};
  if (!pass_.in_turn && !take_turn(ledger)) return {};
  pass_.note(Said::Rebooting);
  // It must be known after the boot that the node is still to be checked.
  if (!link_.take(*pass_.turn, pass_.next)) return {};
  TRY(reboot_node(*node_));
  going_down_until_ = now() + time_to_shut_down;
  return {};
}

std::string PoolAgent::applied_in(const Ledger& ledger) const {
  return ledger.owners.contains(owner_) ? ledger.owners.at(owner_).revision : "";
}

void PoolAgent::begin_pass() {
  NodeReport last = link_.report().value_or(NodeReport());
  // The runtimes are the committed revision's, and their labels must not flicker.
  if (last.revision != revision_)
    last = {.revision = revision_,
            .repair = last.repair,
            .passing = last.passing,
            .failing = last.failing,
            .leaving = last.leaving};
  pass_ = {.last = last, .next = last};
  const Ledger ledger = read_ledger(node_->root).value_or(Ledger());
  pass_.next.applied = applied_in(ledger);
  owners_.clear();
  for (const auto& [name, record] : ledger.owners) owners_.push_back(name);
  // A revision that is yet to come puts all right anyway.
  if (pass_.next.applied != revision_) pass_.next.repair = order_.repair;
  readiness_.follow(ledger);
  pass_.turn = granted_turn();
  pass_.in_turn =
      pass_.turn && pass_.turn->id == last.turn && (last.state == Said::Changing || last.state == Said::Rebooting);
}

/// A turn may be weeks away. Until it comes, a plan is all that is needed: the artifacts were there when it was asked
/// for, and to read them through again at each pass would cost gigabytes.
std::optional<Report> PoolAgent::keep_waiting(const Request& request) {
  const bool has_asked = pass_.last.state == Said::Waiting && supplied_ == pass_.next.revision;
  if (!has_asked || pass_.turn || pass_.next.applied == pass_.next.revision) return std::nullopt;
  Report report = preview(*node_, request);
  const bool unfinished = std::ranges::count(report.warnings, Reason::Interrupted, &Problem::reason) > 0;
  if (report.ending != Ending::Planned || unfinished || !needs_turn(report.plan)) return std::nullopt;
  note_needs(report.plan);
  return report;
}

Report PoolAgent::work(Request& request) {
  const auto node = link_.node();
  request.pools = node ? node->profiles : Strings();
  request.drain = pass_.turn && pass_.turn->drained ? Request::Drain::Done : Request::Drain::ToBeAsked;
  request.may_proceed = [&](const Plan& plan) { return may_proceed(plan, request); };
  if (revision_ != empty_revision) {
    // As `nodesmith apply`: past the policy for drift, and past the limits on repairs.
    if (owes_repair()) request.following = false;
    auto waiting = keep_waiting(request);
    return waiting ? *std::move(waiting) : make_change(*node_, request);
  }

  request.action = Action::Remove;
  request.following = false;
  request.names = {owner_};
  const bool is_owner = !pass_.next.applied.empty();
  // Otherwise the pool's first change here may have been cut off.
  Report report = is_owner ? make_change(*node_, request) : recover_node(*node_, {});
  if (!is_owner && report.errors.empty()) report.ending = Ending::Unchanged;
  // A pool that still has the node needs the history of its failed change, or the artifacts for its first turn.
  if (request.pools->empty()) leave_if_unused(*node_, request.timing.lock, report);
  return report;
}

/// While the node waits for a revision or refuses it, the one that it has stays in place, as far as that needs no turn.
void PoolAgent::keep_committed(const Request& request) {
  const Ledger ledger = read_ledger(node_->root).value_or(Ledger());
  const auto record = ledger.owners.find(owner_);
  if (record == ledger.owners.end() || record->second.revision == revision_ || revision_ == empty_revision ||
      pass_.turn)
    return;
  auto committed = stored_owner(owner_, record->second);
  if (!committed) return;
  Request keeping = request;
  keeping.owners = {*std::move(committed)};
  keeping.may_proceed = [&](const Plan& plan) {
    return !needs_turn(plan) && !hold_on(input_digest(keeping.owners), plan.ledger, node_->boot_id());
  };
  std::ignore = make_change(*node_, keeping);
}

void PoolAgent::post_events(const Report& report) {
  const std::string subject = cat(membership_.pool, ", revision ", pass_.next.revision);
  const bool failed = pass_.next.state == Said::Failed || pass_.next.state == Said::Refused;
  if (report.ending == Ending::Applied && pass_.in_turn) link_.tell("Applied", subject, false);
  if (report.ending == Ending::Applied && report.plan.changing.empty() && !report.plan.files.empty())
    link_.tell("Repaired", cat(subject, ": ", outline_of(report.plan)), true);
  if (failed && (pass_.in_turn || pass_.next.reason != pass_.last.reason))
    link_.tell(pass_.next.reason, cat(subject, ": ", pass_.next.message), true);
}

Report PoolAgent::change(Request request) {
  // A pass would take the failures of a node that is shutting down for its revision's.
  if (now() < going_down_until_ || revision_.empty()) return {};
  begin_pass();
  Report report = work(request);
  // Whoever holds the lock may be this turn's own change, or its undo.
  if (!report.errors.empty() && report.errors.front().problem.reason == Reason::NodeLocked) return report;
  // The first pass at a revision has no time to lose.
  const bool was_waiting = link_.report().value_or(NodeReport()).revision == revision_;
  finish_pass(report, request);
  if (was_waiting && !only_plans(request)) keep_committed(request);
  return report;
}

void PoolAgent::finish_pass(Report& report, const Request& request) {
  const Ledger ledger = read_ledger(node_->root).value_or(Ledger());
  pass_.next.applied = applied_in(ledger);
  pass_.next.broken = is_broken(report, ledger);
  readiness_.follow(ledger);
  if (pass_.next.has() == pass_.next.revision && report.ending != Ending::Planned)
    pass_.next.needs_reboot = owes_reboot(ledger, owner_, node_->boot_id());
  if (only_plans(request) && report.errors.empty()) {
    pass_.note(Said::Planned);
    pass_.next.message = outline_of(report.plan);
  } else {
    pass_.note_outcome(*node_, report, ledger);
  }
  readiness_.report_in(pass_.next, pass_.lingers ? leaving_ : Strings());
  if (const Status rebooting = reboot_if_due(ledger); !rebooting) {
    report.errors.push_back({rebooting.error(), "reboot"});
    pass_.note(Said::Failed, &report.errors.back());
  }
  if (pass_.next.state != Said::Waiting && !pass_.next.is_under_way()) pass_.next.repair = order_.repair;
  add_problems(report.warnings, input_ ? input_->warnings : Problems());
  pass_.next.warnings = notices_after(report, ledger, owner_, pass_.last.warnings);
  link_.send(pass_.next);
  post_events(report);
}

}  // namespace nodesmith
