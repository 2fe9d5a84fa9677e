#include "agent/engine/state/ledger.h"

#include "tests/fuzz/records.h"

namespace nodesmith {

void fuzz_ledger(std::string_view input) {
  const auto ledger = parse_ledger(std::string(input));
  if (!ledger) {
    const Reason reason = ledger.error().reason;
    expect(reason == Reason::LedgerDamaged || reason == Reason::LedgerTooNew, "a refusal has one of two reasons");
    return;
  }
  const std::string printed = print_ledger(*ledger);
  expect(expect_value(parse_ledger(printed), "a printed ledger can be read") == *ledger, "it reads back the same");
  expect_numbers_kept(input, printed);

  for (const auto& path : ledger->paths()) expect_inside_the_node(path);
  for (const auto& folder : ledger->folders) expect_inside_the_node(folder);
  for (const auto& [path, install] : ledger->installs) expect_inside_the_node(install.original);
  for (const auto& [name, owner] : ledger->owners) {
    for (const auto& check : owner.health_checks) expect_usable(check.timeout);
    for (const auto& script : owner.scripts) {
      if (script.undo) expect_usable(*script.undo);
    }
  }
  // An undo from the ledger goes to the splices, with whatever the file has become.
  for (const auto& [path, shared] : ledger->shared) {
    for (const auto& key : shared.keys) {
      auto file = KeyedFile::parse(shared.format, shared.seed, path);
      if (file && !file->restore(key.key, key.undo))
        expect_same(file->text(), shared.seed, "a refused undo changes no byte");
    }
  }
}

}  // namespace nodesmith
