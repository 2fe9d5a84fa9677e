#include "agent/engine/state/ledger.h"

#include <algorithm>

#include "agent/guard/undo_log.h"
#include "base/places.h"
#include "hostexec/durable.h"

namespace nodesmith {

Strings Ledger::paths() const {
  Strings all;
  for (const auto& [path, record] : files) all.push_back(path);
  for (const auto& [path, record] : shared) all.push_back(path);
  for (const auto& [path, record] : installs) all.push_back(path);
  return all;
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
