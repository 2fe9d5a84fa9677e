// `nodesmith history`.
#include "agent/cli/commands/commands.h"
#include "agent/cli/options.h"
#include "agent/cli/output/json.h"
#include "agent/cli/output/text.h"

namespace nodesmith {
namespace {

struct HistoryOptions {
  OutputOptions output;
  TargetOptions target;
};

Result<int> show_history(const HistoryOptions& options) {
  const Ledger ledger = TRY(read_ledger(TRY(options.target.open()).root));
  print(options.output.json ? history_json(ledger) : history_text(ledger));
  return 0;
}

}  // namespace

void declare_history(CliCommand& command) {
  auto& options = command.runs(show_history);
  add_output(command, options.output);
  add_target(command, options.target);
  command.example("Show what has changed this node", "--host");
}

}  // namespace nodesmith
