// `nodesmith validate`.
#include "agent/cli/commands/commands.h"
#include "agent/cli/input.h"
#include "agent/cli/options.h"
#include "agent/cli/output/json.h"
#include "agent/cli/output/text.h"

namespace nodesmith {
namespace {

struct ValidateOptions {
  Strings paths;
  OutputOptions output;
};

Result<int> validate(const ValidateOptions& options) {
  const Input input = TRY(load_input(options.paths));
  for (const auto& owner : input.owners) TRY(vet(owner));
  for (const auto& warning : input.warnings) log_warning(warning);
  for (const auto& owner : input.owners) log_step(cat(owner.name, " is valid, revision ", owner.revision));
  if (options.output.json) print(validation_json(input));
  return 0;
}

}  // namespace

void declare_validate(CliCommand& command) {
  auto& options = command.runs(validate);
  add_documents(command, options.paths).required();
  add_output(command, options.output);
  command.example("Check each document in a folder", "-f profiles/");
}

}  // namespace nodesmith
