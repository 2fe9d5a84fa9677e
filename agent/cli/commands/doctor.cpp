// `nodesmith doctor`: why this node cannot run Kata, Cube or GPU pods.  It changes nothing.
#include <algorithm>
#include <array>

#include "agent/cli/commands/commands.h"
#include "agent/cli/input.h"
#include "agent/cli/options.h"
#include "agent/cli/output/text.h"
#include "agent/doctor/diagnosis.h"
#include "agent/guard/records_json.h"
#include "agent/kube/discovery.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

struct DoctorOptions {
  OutputOptions output;
  TargetOptions target;
  Strings paths;
  std::string kubeconfig;
  std::string node;
};

struct Look {
  const char* word;
  const char* colour;
};

Look look_of(Check::Verdict verdict) {
  constexpr std::array<Look, 3> looks = {{{"pass", "32"}, {"warn", "33"}, {"fail", "31"}}};
  return looks.at(static_cast<std::size_t>(verdict));
}

std::ptrdiff_t count_of(const Checks& checks, Check::Verdict verdict) {
  return std::ranges::count(checks, verdict, &Check::verdict);
}

std::string diagnosis_text(const Diagnosis& diagnosis, bool colour) {
  const Checks& checks = diagnosis.checks;
  std::string text = distribution_line(diagnosis.distribution);
  text += diagnosis.owners.empty() ? "No profile gives this node a runtime, so it is checked for each.\n"
                                   : cat("Checked for ", join(diagnosis.owners, ", "), ".\n");
  std::size_t width = 0;
  for (const auto& check : checks) width = std::max(width, check.runtime.size() + 1 + check.name.size());
  for (const auto& check : checks) {
    const Look look = look_of(check.verdict);
    std::string title = cat(check.runtime, ' ', check.name);
    title.resize(width, ' ');
    text += cat(painted(look.word, look.colour, colour), "  ", title, "  ", check.seen, '\n');
    if (!check.remedy.empty()) text += cat("      ", std::string(width, ' '), "  remedy: ", check.remedy, '\n');
  }
  using enum Check::Verdict;
  return cat(text, count_of(checks, Pass), " pass, ", count_of(checks, Warn), " warn, ", count_of(checks, Fail),
             " fail\n");
}

std::string diagnosis_json(const Diagnosis& diagnosis, const Problems& warnings) {
  Json checks = Json::array();
  for (const auto& check : diagnosis.checks) {
    checks.push_back({{"runtime", check.runtime},
                      {"name", check.name},
                      {"verdict", look_of(check.verdict).word},
                      {"seen", check.seen},
                      {"remedy", check.remedy}});
  }
  return print_json({{"distribution", diagnosis.distribution},
                     {"owners", diagnosis.owners},
                     {"checks", std::move(checks)},
                     {"warnings", warnings},
                     {"errors", Json::array()}});
}

Result<int> doctor(const DoctorOptions& options) {
  Node node = TRY(options.target.open());
  node.credentials = [&] { return given_credentials(options.kubeconfig, ""); };
  Input input = options.paths.empty() ? Input() : TRY(load_input(options.paths));
  for (const auto& warning : input.warnings) log_warning(warning);
  const Diagnosis diagnosis = TRY(diagnose(node, {std::move(input.owners), options.kubeconfig, options.node}));
  print(options.output.json ? diagnosis_json(diagnosis, input.warnings)
                            : diagnosis_text(diagnosis, options.output.colour));
  return count_of(diagnosis.checks, Check::Verdict::Fail) > 0 ? 1 : 0;
}

}  // namespace

void declare_doctor(CliCommand& command) {
  auto& options = command.runs(doctor);
  add_output(command, options.output);
  add_target(command, options.target);
  add_documents(command, options.paths);
  add_architecture(command, options.target);
  command.option("--kubeconfig", "FILE", options.kubeconfig,
                 "Credentials with which to read the Node and its pods. Default: on a running node, the kubelet's");
  command.option("--node", "NAME", options.node, "The Node's name. Default: the kubelet's");
  command.example("Check this node for the runtimes of its profiles, or else for each", "--host");
  command.example("Check it for a profile that it does not have yet", "-f gpu.yaml --host");
}

}  // namespace nodesmith
