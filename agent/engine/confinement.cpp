#include "agent/engine/confinement.h"

#include <algorithm>

#include "agent/engine/change.h"
#include "agent/engine/plan/intent.h"
#include "base/secrets.h"
#include "render/formats/kubelet_schema.h"
#include "render/spec/referenced_data.h"
#include "templates/templates.h"

namespace nodesmith {
namespace {

using Words = std::set<std::string, std::less<>>;

/// Escapes and quotes leave a run of letters and digits as it is. A secret with only short ones is a word as a whole.
void for_each_word(std::string_view text, const std::function<void(std::string_view)>& take) {
  constexpr std::size_t shortest = 4;
  const auto is_letter = [](char c) { return static_cast<unsigned char>(c) > 0x7f || is_word({&c, 1}, ""); };
  const auto is_no_separator = [](char c) { return !contains(" \t\r\n\"'`\\=:,/[]{}()", {&c, 1}); };
  for (const auto belongs : {+is_letter, +is_no_separator}) {
    for (const auto* start = text.begin(); start != text.end();) {
      const auto* const end = std::find_if_not(start, text.end(), belongs);
      if (const std::string_view word(start, end); word.size() >= shortest) take(word);
      start = std::find_if(end, text.end(), belongs);
    }
  }
}

/// `fragments` are masked within other words too.
std::string with_words_masked(const std::string& text, const Words& words, const Words& fragments) {
  const std::string letters = lower(text);
  std::vector<bool> masked(letters.size());
  for_each_word(letters, [&](std::string_view word) {
    if (words.contains(word)) std::fill_n(masked.begin() + (word.data() - letters.data()), word.size(), true);
  });
  for (const auto& fragment : fragments) {
    for (auto at = letters.find(fragment); at != std::string::npos; at = letters.find(fragment, at + 1))
      std::fill_n(masked.begin() + static_cast<std::ptrdiff_t>(at), fragment.size(), true);
  }
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!masked[at]) shown += text[at];
    if (masked[at] && (at == 0 || !masked[at - 1])) shown += secret_mask;
  }
  return shown;
}

/// What our own messages say anyway.
std::string own_vocabulary() {
  std::string text;
  for (const auto& reason : all_reasons()) text += cat(reason.meaning, ' ');
  for (const auto& field : kubelet_fields()) text += cat(field.path, ' ', field.flag, ' ', field.choices, ' ');
  return cat(text, templates::config_v2_toml, templates::config_v3_toml, " true false null certs.d ",
             "install unpack deliver import pull load unload start stop restart remove delete undo");
}

/// The ledger is private, but what it calls things is not.
std::string names_in(const Ledger& ledger) {
  Strings names = ledger.paths();
  for (const auto& [place, record] : ledger.settings) names.push_back(record.setting.name);
  for (const auto& [name, record] : ledger.owners) {
    names.push_back(name);
    std::ranges::transform(record.expectations, std::back_inserter(names), &Expectation::name);
    std::ranges::transform(record.scripts, std::back_inserter(names), &ScriptRecord::name);
  }
  return join(names, " ");
}

/// A profile can put them in any file, which a message may then quote.
std::string bytes_of(const Document& secret) {
  std::string bytes;
  for (const auto& [name, key] : data_of(secret).value_or(std::map<std::string, DataKey>())) bytes += key.bytes + '\n';
  return bytes;
}

Strings identity_of(const Command& command) {
  Strings identity = {cat(command.arguments.size()), command.input, command.working_folder};
  std::ranges::copy(command.arguments, std::back_inserter(identity));
  std::ranges::copy(command.environment, std::back_inserter(identity));
  return identity;
}

}  // namespace

Result<Node> Confinement::node_that(RunCommand run, std::function<void(std::string_view)> on_read) const {
  return Node{.root = TRY(node_->root.observed(std::move(on_read))),
              .run = std::move(run),
              .systemd = node_->systemd,
              .cri = node_->cri,
              .http = node_->http,
              .credentials = node_->credentials,
              .release = node_->release,
              .containerd_version = node_->containerd_version,
              .architecture = node_->architecture};
}

const Confinement::Results& Confinement::committed_results() {
  if (results_) return *results_;
  Results& results = results_.emplace();
  const auto record = [&](const Command& command) {
    const auto known = results.find(identity_of(command));
    if (known != results.end()) return known->second;
    const Finished& finished = results[identity_of(command)] = node_->run(command);
    if (command.arguments.front() == "/bin/sh") shell_outputs_.push_back(finished.output);
    return finished;
  };
  const auto recorder = node_that(record, {});
  if (!recorder) return results;
  if (auto facts = recorder->facts(ledger_.stated_distribution()); facts && recorder->add_kubelet_facts(*facts)) {
    std::ignore = facts->containerd_version();
    std::ignore = facts->kubelet_version();
  }
  for (const auto& [name, committed] : ledger_.owners) {
    if (auto owner = stored_owner(name, committed))
      std::ignore = nodesmith::preview(*recorder, {.owners = {*std::move(owner)}});
  }
  return results;
}

Finished Confinement::stand_in_for(const Command& command, const Request& request) {
  if (command.is_query) return node_->run(command);
  const Results& results = committed_results();
  if (const auto known = results.find(identity_of(command)); known != results.end()) return known->second;
  // A program that is asked for its objections has none, and a check fails, so that its script shows as due.
  if (command.arguments.front() != "/bin/sh") {
    add_once(unknown_, cat(command.arguments.front(), " was not asked whether it accepts the change"));
    return {.status = 0};
  }
  const std::string& text = command.arguments.back();
  const bool is_expression =
      std::ranges::any_of(request.owners, [&](const Owner& owner) { return is_among(text, owner.commands); });
  lacks_values_ = lacks_values_ || is_expression;
  add_once(unknown_,
           cat("the ", is_expression ? "expression" : "check", " `", single_spaced(text), "` was not run, so ",
               is_expression ? "its value is not known" : "its script may not need to run"));
  return {.failure = "was not run"};
}

bool Confinement::is_public(const std::string& path) const {
  const auto real = node_->root.follow(path);
  if (!real) return false;
  const auto lets_all = [&](const std::string& place, unsigned bit) {
    const auto state = node_->root.stat(place);
    return state && (!state->exists() || (state->mode & bit) != 0);
  };
  for (std::string folder = folder_of(*real); folder != "/"; folder = folder_of(folder)) {
    if (!lets_all(folder, 0001U)) return false;
  }
  return lets_all(*real, 0004U);
}

Report Confinement::preview(const Request& request) {
  auto ledger = read_ledger(node_->root);
  auto node = node_that([this, request](const Command& command) { return stand_in_for(command, request); },
                        [this](std::string_view path) { paths_read_.emplace(path); });
  if (!ledger || !node) return Report::refusal(ledger ? node.error() : ledger.error());
  ledger_ = *std::move(ledger);
  for (const auto& owner : request.owners) {
    for (const auto& document : owner.documents) {
      if (document.kind != "Secret") documents_ += document.essence();
      if (document.kind == "Secret") secrets_ += bytes_of(document);
    }
  }

  Report report = nodesmith::preview(confined_.emplace(*std::move(node)), request);
  const auto mark = [&](FileChange& change) {
    change.is_private =
        change.is_private || !is_public(change.path) || (change.after.is_file() && (change.after.mode & 0004U) == 0);
  };
  std::ranges::for_each(report.plan.files, mark);
  for (auto& install : report.plan.installs) std::ranges::for_each(install.files, mark);
  return report;
}

std::string Confinement::expression_outputs() const {
  Strings outputs = shell_outputs_;
  for (const auto& [name, record] : ledger_.owners) {
    for (const auto& [command, outcome] : record.expressions) outputs.push_back(outcome.text);
  }
  return join(outputs, " ");
}

void Confinement::conceal(const std::vector<std::string*>& texts) const {
  // Only the words of the texts are kept in memory, however much was read.
  Words said;
  for (const std::string* text : texts) for_each_word(lower(*text), [&](std::string_view word) { said.emplace(word); });
  Words hidden;
  const auto hide = [&](std::string_view text) {
    for_each_word(lower(text), [&](std::string_view word) {
      if (said.contains(word)) hidden.emplace(word);
    });
  };
  // Documents can put these next to any letters.
  Words pasted;
  for_each_word(lower(expression_outputs()), [&](std::string_view word) { pasted.emplace(word); });
  const auto show = [&](std::string_view text) {
    for_each_word(lower(text), [&](std::string_view word) {
      said.erase(cat(word));
      pasted.erase(cat(word));
    });
  };
  // In the documents' JSON, a line end is an "n" before the next word.
  for (const auto& text : {replace_all(documents_, "\\n", " "), own_vocabulary(), names_in(ledger_)}) show(text);
  for (const auto& path : paths_read_) {
    const std::string content = node_->root.text(path);
    show(path);
    hide(content);
    if (is_public(path)) show(mask_secrets(content));
  }
  hide(secrets_);
  for (const auto& [identity, result] : results_.value_or(Results())) hide(cat(result.output, ' ', result.errors));

  std::erase_if(hidden, [&](const std::string& word) { return !said.contains(word); });
  for (std::string* text : texts) *text = with_words_masked(*text, hidden, pasted);
}

}  // namespace nodesmith
