// `nodesmith lint`: workloads against the pools' rules.
#include "render/lint/lint.h"

#include "agent/cli/commands/commands.h"
#include "agent/cli/input.h"
#include "agent/cli/options.h"
#include "agent/cli/output/text.h"
#include "agent/guard/records_json.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

struct LintOptions {
  Strings paths;
  OutputOptions output;
};

LintReport lint_paths(const Strings& paths) {
  std::vector<Source> sources;
  Problems unreadable;
  for (const auto& path : paths) {
    for (auto& source : read_sources(path)) {
      if (source) {
        sources.push_back(*std::move(source));
      } else {
        unreadable.push_back(source.error());
      }
    }
  }
  LintReport report = lint_sources(sources);
  report.errors.insert(report.errors.begin(), unreadable.begin(), unreadable.end());
  if (report.workloads.empty() && report.errors.empty()) {
    report.errors.push_back({Reason::NoDocuments, join(paths, ", "),
                             report.skipped == 0
                                 ? "it has no document"
                                 : cat("it has no workload, only ", counted(report.skipped, "other document")),
                             "lint reads Pods and objects with a pod template, and no subfolders; "
                             "`nodesmith validate` checks profiles"});
  }
  return report;
}

Json finding_json(const LintFinding& finding) {
  Json json = finding.problem;
  json["file"] = finding.file;
  json["line"] = finding.line;
  json["object"] = finding.object;
  json["container"] = finding.container.empty() ? Json() : Json(finding.container);
  json["field"] = finding.field;
  return json;
}

std::string lint_json(const LintReport& report) {
  Json json;
  json["outcome"] = report.findings.empty() ? "Clean" : "Findings";
  if (!report.errors.empty()) json["outcome"] = "Refused";
  json["workloads"] = report.workloads;
  json["skipped"] = report.skipped;
  json["warnings"] = report.warnings;
  json["findings"] = json["errors"] = Json::array();
  for (const auto& finding : report.findings) json["findings"].push_back(finding_json(finding));
  for (const auto& error : report.errors) json["errors"].push_back(Fault{error});
  return print_json(json);
}

std::string lint_text(const LintReport& report) {
  std::string text;
  for (const auto& finding : report.findings) {
    const Problem& problem = finding.problem;
    text += cat(escaped(problem.place), "\n  [", about(problem.reason).name, "] ", escaped(problem.message),
                "\n  remedy: ", escaped(problem.hint), '\n');
  }
  if (report.workloads.empty()) return text;
  Strings summary = {
      cat(counted(report.findings.size(), "finding"), " in ", counted(report.workloads.size(), "workload"))};
  if (report.skipped > 0) summary.push_back(cat(counted(report.skipped, "other document"), " skipped"));
  if (!report.errors.empty()) summary.push_back(counted(report.errors.size(), "error"));
  return cat(text, join(summary, ", "), '\n');
}

Result<int> lint(const LintOptions& options) {
  const LintReport report = lint_paths(options.paths);
  for (const auto& warning : report.warnings) log_warning(warning);
  for (const auto& error : report.errors) log_error({error});
  print(options.output.json ? lint_json(report) : lint_text(report));
  if (!report.errors.empty()) return about(report.errors.front().reason).exit_code;
  return report.findings.empty() ? 0 : 1;
}

}  // namespace

void declare_lint(CliCommand& command) {
  auto& options = command.runs(lint);
  command.option("-f,--filename", "PATH", options.paths, "A YAML or JSON file of workloads, a folder of them, or -")
      .required();
  add_output(command, options.output);
  command.example("Check the Pods, Jobs and other workloads in a folder", "-f workloads/");
}

}  // namespace nodesmith
