#include "agent/controller/controller.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <random>

#include "agent/controller/reconciler.h"
#include "agent/kube/leadership.h"
#include "agent/manifests/crds.h"
#include "agent/pool/names.h"
#include "hostexec/log.h"
#include "hostexec/watcher.h"

namespace nodesmith {
namespace {

/// Events that come closer than this share a pass.
constexpr Duration least_interval = 50ms;
/// A pass reads every Node, and a larger cluster has more events too. This keeps the share of a core that passes take.
constexpr Duration interval_per_thousand_nodes = 500ms;
constexpr Duration retry_interval = 2s;

/// On the host's network, two pods on one node have the same host name.
std::string own_identity() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return cat(name.data(), '_', std::random_device()());
}

class Controller {
 public:
  Controller(KubeClient client, const ControllerOptions& options, Watcher signals, Metrics metrics)
      : client_(std::move(client)),
        options_(&options),
        signals_(std::move(signals)),
        metrics_(std::move(metrics)),
        leadership_(client_, options.installation.name_space, names::controller_lease, own_identity()) {}

  void run() {
    log_step("wait to lead");
    do {
      if (leadership_.hold()) lead();
      if (const auto trouble = leadership_.trouble()) warn(*trouble);
      metrics_.publish(false, {});
    } while (signals_.wait(leadership_.next_due()) != Watcher::Wake::Stop);
    leadership_.release();
    log_step("stop; the nodes keep what they have");
  }

 private:
  /// Its watch caches are its own, so that each term starts from a fresh list.
  void lead() {
    log_step("lead");
    last_success_ = now();
    renew_definition();
    const auto leads = [this, term = leadership_.term()] { return leadership_.hold() && leadership_.term() == term; };
    Reconciler reconciler(client_, *options_, leads);
    Moment next = now() + retry_interval;
    Moment earliest = now();
    while (leads() && !stop_requested()) {
      if (reconciler.wait(std::min(next, leadership_.next_due()), signals_.descriptors()))
        next = std::min(next, earliest);
      if (now() < next) continue;
      const auto passed = reconciler.pass();
      earliest =
          now() + std::max<Duration>(least_interval, interval_per_thousand_nodes * reconciler.node_count() / 1000);
      next = passed ? std::max(*passed, now() + least_interval) : now() + retry_interval;
      note(passed);
      metrics_.publish(true, reconciler.figures());
    }
    if (!stop_requested()) log_step("no longer lead");
  }

  /// Helm never upgrades a CRD, and an earlier one has no room for all of the status. If this fails, so do the
  /// status' writes, which say why.
  void renew_definition() {
    const Json definition = custom_resource_definitions().front();
    const std::string path =
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + text_at(definition, {"metadata", "name"});
    const auto present = client_.get(path);
    if (present && at(*present, {"spec", "versions"}) == at(definition, {"spec", "versions"})) return;
    // In Helm's name, since Helm 4 refuses to install over a CRD whose versions someone else has written.
    if (const auto renewed = client_.apply(path, definition, "helm"); !renewed) return warn(renewed.error());
    log_step("update the CRD of NodeProfile");
  }

  /// Trouble that passes within moments, such as a conflict or a first list, is no news.
  void note(const Result<Moment>& passed) {
    if (passed) {
      last_success_ = now();
      if (std::exchange(told_, std::nullopt)) log_step("the API server is in order again");
      return;
    }
    if (now() - last_success_ >= 2 * retry_interval) warn(passed.error());
  }

  void warn(const Problem& problem) {
    metrics_.count_api_error();
    if (std::exchange(told_, problem) != problem) log_warning(problem);
  }

  KubeClient client_;
  const ControllerOptions* options_;
  Watcher signals_;
  Metrics metrics_;
  Leadership leadership_;
  Moment last_success_;
  std::optional<Problem> told_;
};

}  // namespace

Status run_controller(const ControllerOptions& options) {
  ControllerOptions settled = options;
  KubeClient client = TRY(KubeClient::open(options.kube));
  std::string& name_space = settled.installation.name_space;
  if (name_space.empty())
    name_space = client.own_namespace().empty() ? Installation().name_space : client.own_namespace();
  TRY(check_installation(settled.installation));
  // Before the metrics' threads, which inherit the blocked signals.
  Watcher signals = TRY(Watcher::create());
  Controller(std::move(client), settled, std::move(signals), TRY(Metrics::serve(options.metrics_address))).run();
  return {};
}

}  // namespace nodesmith
