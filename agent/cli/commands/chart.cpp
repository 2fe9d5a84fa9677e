// `nodesmith api-address` and `chart-hook`, which only the chart's pods run.
#include "agent/cli/api_address.h"
#include "agent/cli/commands/commands.h"
#include "agent/cli/options.h"
#include "agent/controller/uninstall.h"

namespace nodesmith {
namespace {

struct ApiAddressOptions {
  TargetOptions target;
  std::string file;
};

struct ChartHookOptions {
  std::string event;
  std::string release;
  std::string name_space;
  Duration timeout{};  ///< Zero for none.
  KubeOptions kube;
};

Result<int> write_api_address(const ApiAddressOptions& options) {
  TRY(note_api_address(TRY(options.target.open()), options.file));
  return 0;
}

Result<int> chart_hook(const ChartHookOptions& options) {
  KubeClient client = TRY(KubeClient::open(options.kube));
  TRY(options.event == "pre-delete" ? delete_release_pools(client, options.release, options.timeout)
                                    : remove_pool_leftovers(client, options.name_space, options.timeout));
  return 0;
}

}  // namespace

void declare_api_address(CliCommand& command) {
  auto& options = command.runs(write_api_address);
  command.option("--root", "DIR", options.target.root, "The node's file system").required();
  command.option("--to", "FILE", options.file, "It gets the address, and no credentials").required();
  command.example("Note the address of the node whose files are in a folder", "--root ./node --to address");
}

void declare_chart_hook(CliCommand& command) {
  auto& options = command.runs(chart_hook);
  command.option("EVENT", "TEXT", options.event, "pre-delete or post-delete")
      .required()
      .one_of({"pre-delete", "post-delete"});
  command.option("--release", "NAME", options.release, "Helm's name for the installation")
      .check(complaint_about_name)
      .required();
  command.option("-n,--namespace", "NAME", options.name_space, "The release's namespace")
      .check(complaint_about_name)
      .required();
  add_duration(command, "--timeout", options.timeout, 0s, "How long to wait; 0s is for ever");
  add_kube(command, options.kube);
  add_fallback_address(command, options.kube);
  command.example("Delete a release's pools, and wait until they have gone",
                  "pre-delete --release nodesmith -n nodesmith");
}

}  // namespace nodesmith
