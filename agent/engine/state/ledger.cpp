#include "agent/engine/state/ledger.h"

#include <algorithm>

#include "agent/guard/undo_log.h"
#include "base/places.h"
#include "hostexec/durable.h"

namespace nodesmith {
namespace {

template <class Record>
void rename_records(std::map<std::string, Record>& records, const auto& present_path) {
  std::vector<std::pair<std::string, std::string>> moves;
  for (const auto& [path, record] : records) {
    if (std::string moved = present_path(path); moved != path) moves.emplace_back(path, std::move(moved));
  }
  for (const auto& [path, moved] : moves) {
    if (records.try_emplace(moved, records.at(path)).second) records.erase(path);
  }
}

/// Features name each file by the path that has no link in it, and so must the ledger.
void follow_moves(Ledger& ledger, const NodeFiles& node) {
  std::map<std::string, std::string> folders;
  const auto located = [&](const std::string& path) {
    const auto [folder, is_new] = folders.try_emplace(folder_of(path));
    if (is_new) folder->second = folder_of(node.locate(path).value_or(path));
    return path_under(folder->second, name_of(path));
  };
  const auto followed_to = [&](FileState::Kind kind) {
    return [&, kind](const std::string& path) {
      return node.stat(path).value_or(FileState()).kind == kind ? node.follow(path).value_or(path) : located(path);
    };
  };
  rename_records(ledger.files, located);
  rename_records(ledger.shared, followed_to(FileState::Kind::File));
  rename_records(ledger.installs, followed_to(FileState::Kind::Folder));
  for (auto& [path, install] : ledger.installs) {
    if (!install.original.empty()) install.original = located(install.original);
  }
  for (auto& folder : ledger.folders) folder = located(folder);
  std::ranges::sort(ledger.folders);
}

}  // namespace

Strings Ledger::paths() const {
  Strings all;
  for (const auto& [path, record] : files) all.push_back(path);
  for (const auto& [path, record] : shared) all.push_back(path);
  for (const auto& [path, record] : installs) all.push_back(path);
  return all;
}

std::string Ledger::stated_distribution() const {
  for (const auto& [name, record] : owners) {
    if (!record.distribution.empty()) return record.distribution;
  }
  return "";
}

void Ledger::remember(const Attempt& attempt) {
  if (std::ranges::find(history, attempt.id, &Attempt::id) != history.end()) return;
  history.push_back(attempt);
  if (history.size() > most_attempts) history.erase(history.begin(), history.end() - most_attempts);
}

Result<Ledger> read_ledger(const NodeFiles& node) {
  // In this order, a reader without the lock finds the attempt in one or the other.
  const auto undone = TRY(read_undo_log(node, places::undone_log));
  const auto text = TRY(node.read(places::ledger));
  Ledger ledger = text ? TRY(parse_ledger(*text)) : Ledger();
  follow_moves(ledger, node);
  if (!undone) return ledger;
  Attempt attempt = undone->attempt;
  if (!attempt.fault) {
    attempt.ending = Ending::Undone;
    attempt.fault =
        Fault{{Reason::IoError, places::undo_log, "the change was undone, and its reason could not be written"}};
  }
  ledger.remember(attempt);
  return ledger;
}

Status write_ledger(const NodeRoot& root, const Ledger& ledger) {
  TRY(replace_file(root, places::ledger, FileState::file(print_ledger(ledger), 0600)));
  return remove_file(root, places::undone_log);
}

}  // namespace nodesmith
