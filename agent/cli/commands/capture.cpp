// `nodesmith capture`.
#include "agent/capture/capture.h"

#include <fcntl.h>

#include "agent/cli/commands/commands.h"
#include "agent/cli/options.h"
#include "agent/cli/output/text.h"
#include "agent/manifests/yaml_text.h"
#include "render/spec/labels.h"

namespace nodesmith {
namespace {

struct CaptureOptions {
  TargetOptions target;
  std::string baseline;
  std::string name = "captured";
  std::string secrets_file;
};

/// An existing file might be one that others can read.
Status write_secrets(const std::string& path, const std::vector<Json>& secrets) {
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return fail_errno(path, "create it");
  return write_all(file.get(), yaml_text(secrets), path);
}

std::string comments_on(const Captured& captured, const CaptureOptions& options) {
  Strings lines = {cat("It is for the nodes with the label nodesmith.dev/pool=", captured.name, '.')};
  for (const auto& secret : captured.secrets) {
    Strings keys;
    for (const auto& [key, value] : texts_at(secret, {"stringData"})) keys.push_back(key);
    lines.push_back(cat(
        "It needs the Secret ", default_namespace, '/', text_at(secret, {"metadata", "name"}), ", with ",
        join(keys, " and "),
        options.secrets_file.empty() ? ". --secrets FILE writes it." : ", which is in " + options.secrets_file + '.'));
  }
  for (const auto& note : captured.left_out) lines.push_back("Left out: " + note);
  std::string text;
  for (const auto& line : lines) text += cat("# ", escaped(line), '\n');
  return text;
}

Result<int> capture_node(const CaptureOptions& options) {
  const Node node = TRY(options.target.open());
  const Facts facts = TRY(node.facts());
  const auto baseline =
      options.baseline.empty() ? std::nullopt : std::optional(TRY(Node::open_folder(options.baseline)));
  // It has the same programs, but none that runs.
  const Facts usual{.files = baseline ? &baseline->root : nullptr,
                    .distribution = facts.distribution,
                    .containerd_unit = facts.containerd_unit,
                    .kubelet_unit = facts.kubelet_unit,
                    .containerd_version = facts.containerd_version};
  const Captured captured = TRY(capture(options.name, facts, baseline ? &usual : nullptr));
  if (!options.secrets_file.empty()) TRY(write_secrets(options.secrets_file, captured.secrets));
  for (const auto& note : captured.left_out) log_warning({Reason::NotRead, "", "left out " + note});
  print(comments_on(captured, options) + yaml_text(captured.documents()));
  return 0;
}

}  // namespace

void declare_capture(CliCommand& command) {
  auto& options = command.runs(capture_node, LogStyle::Aside);
  add_target(command, options.target);
  add_folder_facts(command, options.target);
  command.option("--baseline", "DIR", options.baseline,
                 "The files of a node that was not tuned. What it has too is left out");
  command.option("--name", "NAME", options.name, "The profile's name. Default: " + options.name)
      .check([](const std::string& name) {
        return is_dns_label(name) ? "" : cat('"', name, "\" cannot be the name of a pool");
      });
  command.option("--secrets", "FILE", options.secrets_file,
                 "Create this file, with the Secrets that the documents reference");
  command.example("Write this node's settings as the profile workers", "--host --name workers > workers.yaml");
  command.example("Print only what differs from an untouched node, whose files are in a folder",
                  "--host --baseline ./fresh");
}

}  // namespace nodesmith
