#include "agent/daemon/answering.h"

#include <algorithm>

#include "agent/daemon/needs.h"
#include "agent/daemon/outline.h"
#include "agent/engine/change.h"
#include "agent/engine/confinement.h"
#include "agent/engine/plan/node_status.h"
#include "agent/engine/resources/scripts.h"
#include "agent/pool/report_text.h"

namespace nodesmith {
namespace {

/// By their names, in JSON and without credentials.
Labels declared_by(const std::string& owner, const Ledger& ledger) {
  Labels values;
  const auto record = ledger.owners.find(owner);
  for (const auto& one : record == ledger.owners.end() ? std::vector<Expectation>() : record->second.expectations)
    values[one.name] = Reading{one}.shown(one.value);
  return values;
}

Strings changed_settings(const Labels& before, const Labels& after) {
  Strings changes;
  for (const auto& [name, value] : after) {
    const auto was = before.find(name);
    if (was == before.end()) changes.push_back(cat(name, ": ", value));
    if (was != before.end() && was->second != value) changes.push_back(cat(name, ": ", was->second, " -> ", value));
  }
  for (const auto& [name, value] : before) {
    if (!after.contains(name)) changes.push_back(cat(name, ": ", value, " -> no longer set by this pool"));
  }
  return changes;
}

Strings limits_of(const Plan& plan) {
  Strings unknown;
  if (plan.is_provisional()) unknown.emplace_back("the files are planned again after the packages and scripts");
  if (!plan.artifacts().empty()) unknown.emplace_back("the artifacts were not fetched, so they may yet be refused");
  return unknown;
}

void add_plan(Answer& answer, const Plan& plan, const std::function<std::string(const FileChange&)>& diff_of) {
  const auto add_file = [&](const FileChange& change) {
    answer.files.push_back({change.path, cat(change.verb()), diff_of(change)});
  };
  std::ranges::for_each(plan.files, add_file);
  for (const auto& install : plan.installs) std::ranges::for_each(install.files, add_file);
  for (const auto& step : plan.steps()) answer.steps.push_back(step.action);
  for (const auto& [unit, paths] : plan.stale_state)
    answer.steps.push_back(cat("delete ", join(paths, " and "), " while ", unit, " is stopped"));
  for (const auto& check : plan.new_checks) answer.steps.push_back("run the health check " + check.command.front());
  for (const auto& runtime : plan.runtimes_given_up) answer.steps.push_back("give up the runtime " + runtime);
  answer.restarts = plan.effects.restart;
  answer.needs_turn = needs_turn(plan);
  answer.needs_drain = plan.needs_drain;
  answer.unknown = limits_of(plan);
}

std::vector<std::string*> texts_in(Answer& answer) {
  std::vector<std::string*> texts;
  for (auto& file : answer.files) texts.insert(texts.end(), {&file.path, &file.diff});
  for (Strings* some : {&answer.changes, &answer.steps, &answer.unknown}) {
    for (auto& text : *some) texts.push_back(&text);
  }
  for (Problems* some : {&answer.warnings, &answer.refusals}) {
    for (auto& problem : *some) texts.insert(texts.end(), {&problem.place, &problem.message, &problem.hint});
  }
  return texts;
}

void confine(Answer& answer, const Confinement& confinement) {
  std::ranges::copy(confinement.unknown(), std::back_inserter(answer.unknown));
  if (confinement.lacks_values()) {
    std::erase_if(answer.warnings, [](const Problem& warning) { return warning.reason == Reason::ExpressionFailed; });
    for (const auto& refusal : std::exchange(answer.refusals, {}))
      answer.unknown.push_back("without those values the plan ends at " + refusal.text());
  }
  confinement.conceal(texts_in(answer));
}

}  // namespace

Answer Answering::diff(const Question& question, const std::string& documents, const PoolNode& member) const {
  const std::string owner = "nodeprofile/" + question.pool;
  const Ledger ledger = read_ledger(node->root).value_or(Ledger());
  Answer answer;
  Request asked = request;
  asked.pools = question.pools_of(member);
  asked.drain = Request::Drain::ToBeAsked;
  asked.may_proceed = [](const Plan&) { return false; };
  if (question.selects(member)) {
    auto input = read_input({{"revision " + question.revision, documents}});
    if (!input) return {.refusals = {in_pool(input.error())}};
    answer.warnings = std::move(input->warnings);
    asked.owners = std::move(input->owners);
    asked.following = true;
  } else if (ledger.owners.contains(owner)) {
    asked.action = Action::Remove;
    asked.names = {owner};
  } else {
    return {};
  }

  Confinement confinement(*node);
  const Report report = question.trusted ? preview(*node, asked) : confinement.preview(asked);
  add_plan(answer, report.plan, diff_of);
  if (report.plan.owners.contains(owner))
    answer.changes = changed_settings(declared_by(owner, ledger), declared_by(owner, report.plan.ledger));
  answer.needs_reboot = owes_reboot(report.plan.ledger, owner, node->boot_id());
  add_problems(answer.warnings, report.warnings);
  for (const auto& error : report.errors) answer.refusals.push_back(error.problem);
  if (!question.trusted) confine(answer, confinement);
  for (Problems* some : {&answer.warnings, &answer.refusals}) std::ranges::transform(*some, some->begin(), in_pool);
  for (auto& doubt : answer.unknown) doubt = fit_for_report(doubt);
  return answer;
}

Answer Answering::settings(const Question& question) const {
  const auto readings = [&]() -> Result<Readings> {
    NodeStatus status = TRY(read_node_status(node->root));
    if (status.unfinished) return fail(Reason::NodeLocked, "", "it is in the middle of a change");
    TRY(add_planned_drift(*node, status));
    std::erase_if(status.settings,
                  [&](const Reading& one) { return !is_among("nodeprofile/" + question.pool, one.owners); });
    for (auto& reading : TRY(read_kubelet_fields(*node, question.fields))) {
      const auto is_it = [&](const Reading& one) { return one.wanted.name == reading.wanted.name; };
      if (std::ranges::none_of(status.settings, is_it)) status.settings.push_back(std::move(reading));
    }
    return std::move(status.settings);
  }();
  if (!readings) return {.refusals = {in_pool(readings.error())}};
  Answer answer;
  for (const auto& one : *readings) {
    answer.settings.push_back({one.wanted.name, one.shown(one.wanted.value), one.shown(one.effective), one.source,
                               cat(Reading::state_names.at(static_cast<std::size_t>(one.state))),
                               fit_for_report(one.why)});
  }
  return answer;
}

}  // namespace nodesmith
