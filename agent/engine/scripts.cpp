#include "agent/engine/scripts.h"

#include "agent/guard/places.h"
#include "base/digest.h"
#include "base/secrets.h"
#include "hostexec/durable.h"

namespace nodesmith {

Result<std::string> script_digest(const NodeFiles& node, const ScriptSpec& script) {
  const auto text = script.content.empty() ? TRY(node.read(script.path)) : script.content;
  if (!text) return fail(Reason::ScriptFailed, script.place, cat(script.path, " is not on the node"));
  return sha256(cat(script.interpreter, '\0', join(script.args, {"\0", 1}), '\0', *text));
}

Status run_script(const Node& node, const ScriptSpec& script, Strings& output) {
  Command command{.arguments = split_unit_words(script.interpreter), .timeout = script_timeout, .chatty = true};
  command.arguments.emplace_back(script.content.empty() ? script.path : places::script);
  command.arguments.insert(command.arguments.end(), script.args.begin(), script.args.end());
  if (!script.content.empty()) {
    TRY(replace_file(node.root, places::script, FileState::file(replace_all(script.content, "\r\n", "\n"), 0600)));
  }
  const Finished finished = node.run(command);
  output = output_excerpt(finished.output);
  TRY(remove_file(node.root, places::script));
  if (!finished.succeeded()) return fail(Reason::ScriptFailed, script.place, cat("the script ", finished.failure));
  return {};
}

}  // namespace nodesmith
