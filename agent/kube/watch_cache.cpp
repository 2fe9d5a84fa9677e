#include "agent/kube/watch_cache.h"

#include <poll.h>

#include <algorithm>
#include <list>

#include "agent/kube/follower.h"

namespace nodesmith {
namespace {

/// How long a steady stream of events may keep `wait` from returning.
constexpr Duration longest_intake = 250ms;

/// libcurl does not report a descriptor whose other end has closed.
int count_readable(const std::vector<int>& descriptors) {
  std::vector<pollfd> polled;
  polled.reserve(descriptors.size());
  for (const int descriptor : descriptors) polled.push_back({descriptor, POLLIN, 0});
  return std::max(poll(polled.data(), polled.size(), 0), 0);
}

}  // namespace

struct WatchCaches::State {
  std::shared_ptr<KubeConnection> connection;
  Owned<CURLM, curl_multi_cleanup> transfers{curl_multi_init()};
  std::list<Follower> followers;
  Moment last_served = now();

  /// Whether a watch cache has changed.
  bool serve() {
    int count = 0;
    curl_multi_perform(transfers.get(), &count);
    while (const CURLMsg* message = curl_multi_info_read(transfers.get(), &count)) {
      for (auto& follower : followers) follower.note_end(message->easy_handle, message->data.result);
    }
    bool changed = false;
    for (auto& follower : followers) {
      follower.advance();
      if (follower.take_changed()) changed = true;
    }
    last_served = now();
    return changed;
  }

  /// Until `until` at most. Returns how many sockets and descriptors are ready, and one more if libcurl has other work.
  int sleep(Moment until, const std::vector<int>& descriptors) {
    for (const auto& follower : followers) until = std::min(until, follower.next_due());
    std::vector<curl_waitfd> others;
    others.reserve(descriptors.size());
    for (const int descriptor : descriptors) others.push_back({descriptor, CURL_WAIT_POLLIN, 0});
    const Duration timeout = time_until(std::clamp(until, last_served, last_served + 1h));
    int ready = 0;
    curl_multi_poll(transfers.get(), others.data(), static_cast<unsigned>(others.size()),
                    static_cast<int>(timeout.count()), &ready);
    long next_work = -1;
    curl_multi_timeout(transfers.get(), &next_work);
    return ready + (next_work == 0 ? 1 : 0);
  }
};

WatchCaches::WatchCaches(KubeClient client) : state_(std::make_unique<State>()) {
  state_->connection = std::move(client.connection_);
}

WatchCaches::~WatchCaches() = default;

WatchCache& WatchCaches::add(Collection spec) {
  return state_->followers.emplace_back(std::move(spec), *state_->connection, state_->transfers.get());
}

bool WatchCaches::wait(Moment until, const std::vector<int>& descriptors) {
  if (now() - state_->last_served > 2s) {
    for (auto& follower : state_->followers) follower.note_neglect();
  }
  bool changed = false;
  Moment last_call = Moment::max();
  while (true) {
    if (state_->serve()) changed = true;
    const int ready = state_->sleep(changed ? now() : until, descriptors);
    const int readable = count_readable(descriptors);
    if (!changed && readable == 0 && now() < until) continue;
    last_call = std::min(last_call, now() + longest_intake);
    if (ready <= readable || now() >= last_call) break;
  }
  state_->last_served = now();
  return changed;
}

}  // namespace nodesmith
