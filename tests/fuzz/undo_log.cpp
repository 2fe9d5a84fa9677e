#include "agent/guard/undo_log.h"

#include "tests/fuzz/records.h"

namespace nodesmith {

void fuzz_undo_log(std::string_view input) {
  const auto log = parse_undo_log(std::string(input), "f");
  if (!log) {
    const Reason reason = log.error().reason;
    expect(reason == Reason::LedgerDamaged || reason == Reason::LedgerTooNew, "a refusal has one of two reasons");
    return;
  }
  const std::string printed = print_undo_log(*log);
  expect_same(print_undo_log(expect_value(parse_undo_log(printed, "f"), "a printed log can be read")), printed,
              "it reads back the same");
  expect_numbers_kept(input, printed);

  expect_usable(log->step_timeout);
  for (std::size_t i = 0; i < log->files.size(); ++i) {
    for (const auto& path : {log->files[i].path, log->old_name(i), log->new_name(i)}) expect_inside_the_node(path);
    expect(is_temporary(log->old_name(i)) && is_temporary(log->new_name(i)), "spare files are known as such");
  }
  for (const auto& swap : log->swaps) {
    for (const auto& path : {swap.path, swap.incoming, swap.outgoing}) expect_inside_the_node(path);
  }
  for (const auto& folder : log->new_folders) expect_inside_the_node(folder);
  for (const auto& folder : log->spent_folders) expect_inside_the_node(folder);
  for (const auto& unit : log->units) {
    for (const auto& path : unit.stale_state) expect_inside_the_node(path);
  }
  for (const auto& action : log->actions) {
    if (action.undo) expect_usable(*action.undo);
  }
}

}  // namespace nodesmith
