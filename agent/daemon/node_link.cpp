#include "agent/daemon/node_link.h"

#include "agent/kube/events.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
#include "agent/pool/records.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

constexpr Duration retry_interval = 5s;

}  // namespace

NodeLink::NodeLink(KubeClient client, Membership membership)
    : client_(std::move(client)),
      membership_(std::move(membership)),
      path_(names::node_path(membership_.node)),
      caches_(std::make_unique<WatchCaches>(client_)),
      cache_(&caches_->add({.path = cat(names::nodes_path, names::name_query, membership_.node), .keep = slim_node})) {
  // This finds the address that works. The watch cache would take several tries, with a slow plan between each two.
  std::ignore = client_.get(path_);
  // Without an answer the agent still does all that needs no turn.
  for (const Moment deadline = now() + retry_interval; cache_->trouble() && now() < deadline;) caches_->wait(deadline);
  orders_ = orders();
}

std::optional<PoolNode> NodeLink::node() const {
  if (cache_->objects().empty()) return std::nullopt;
  PoolNode node = node_from(cache_->objects().begin()->second);
  if (!is_among(membership_.pool, node.enrolled)) return std::nullopt;
  return node;
}

Order NodeLink::order() const { return node().value_or(PoolNode()).order_for(membership_.pool); }

std::optional<NodeReport> NodeLink::report() const {
  const auto seen = last_ ? std::nullopt : node();
  return seen && seen->reports.contains(membership_.pool) ? seen->reports.at(membership_.pool) : last_;
}

std::string NodeLink::orders() const {
  const auto seen = node();
  if (!seen) return is_connected() ? "none" : "";
  const bool granted =
      seen->turn && seen->turn->profile == membership_.pool && seen->turn->state == Turn::State::Granted;
  const Order& order = seen->order_for(membership_.pool);
  return cat(join(seen->profiles, ","), ' ', order.revision, ' ', order.repair, ' ', seen->skipped ? "skipped " : "",
             granted ? seen->turn->id : "");
}

Status NodeLink::write(const NodeReport& report, const std::string& version) {
  Json metadata = {{"annotations", {{names::report_prefix + membership_.pool, report_text(report)}}}};
  if (!version.empty()) metadata["resourceVersion"] = version;
  cache_->offer(TRY(client_.patch(path_, {{"metadata", metadata}})));
  return {};
}

void NodeLink::flush() {
  const auto seen = node();
  std::optional<Problem> trouble = cache_->trouble();
  const bool is_news =
      seen && last_ && (!seen->reports.contains(membership_.pool) || seen->reports.at(membership_.pool) != *last_);
  if (is_news && now() < next_try_) return;
  if (const Status written = is_news ? write(*last_, "") : Status(); !written) {
    trouble = written.error();
    next_try_ = now() + retry_interval;
  }
  if (std::exchange(told_, trouble) != trouble && trouble) log_warning(*trouble);
}

void NodeLink::send(const NodeReport& report) {
  // An earlier process's report must be read before it is replaced.
  if (!last_ && !node()) return;
  last_ = fitted(report);
  flush();
}

bool NodeLink::take(const Turn& turn, const NodeReport& report) {
  constexpr int most_tries = 5;
  for (int tries = 0; tries < most_tries; ++tries) {
    const auto seen = node();
    if (!seen || seen->turn != turn) return false;
    const Status written = write(report, seen->version);
    if (written) {
      last_ = fitted(report);
      return true;
    }
    const auto fresh = written.error().reason == Reason::ApiConflict ? client_.get(path_) : Failure(written.error());
    if (!fresh) break;
    cache_->offer(*fresh);
  }
  missed_turn_ = true;
  return false;
}

void NodeLink::tell(const std::string& reason, const std::string& message, bool warning) {
  if (!node()) return;
  const std::string uid = text_at(cache_->objects().begin()->second, {"metadata", "uid"});
  post_event(client_, {"Node", membership_.node, uid, reason, message, warning});
}

Watcher::Wake NodeLink::wait(Watcher& watcher, Moment until, bool& moved, const std::function<Moment()>& meanwhile) {
  const bool missed = std::exchange(missed_turn_, false);
  if (missed) until = std::min(until, now() + retry_interval);
  // The first round does not wait, so that the Node is followed however busy the files are.
  for (Moment pause = now();;) {
    caches_->wait(pause, watcher.descriptors());
    flush();
    pause = std::min(until, meanwhile());
    if (next_try_ > now()) pause = std::min(pause, next_try_);
    const std::string present = orders();
    moved = std::exchange(orders_, present) != present;
    const Watcher::Wake wake = watcher.wait(now());
    if (wake != Watcher::Wake::TimeUp) return wake;
    if (moved || now() >= until) return moved ? Watcher::Wake::Changed : wake;
  }
}

}  // namespace nodesmith
