#include "hostexec/watcher.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/node_files.h"

namespace nodesmith {
namespace {

constexpr std::uint32_t to_names = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF;
constexpr std::uint32_t to_contents = to_names | IN_MODIFY | IN_ATTRIB;
/// An editor or a tool takes several steps to save a file.
constexpr Duration quiet_time = 200ms;

}  // namespace

bool stop_requested() {
  sigset_t pending;
  return sigpending(&pending) == 0 && (sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1);
}

Result<Watcher> Watcher::create() {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  sigprocmask(SIG_BLOCK, &stops, nullptr);
  Fd signals(signalfd(-1, &stops, SFD_CLOEXEC));
  if (!signals) return fail_errno("", "wait for signals");
  return Watcher(std::move(signals));
}

void Watcher::reset() {
  names_.clear();
  events_ = Fd();
  events_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  complete_ = static_cast<bool>(events_);
}

void Watcher::watch_file(const std::string& path) { watch_entry(folder_of(path), name_of(path), to_contents); }

void Watcher::watch_folder(const std::string& folder) { watch_entry(folder, "", to_contents); }

void Watcher::watch_entry(const std::string& folder, const std::string& name, std::uint32_t events) {
  const int watch = inotify_add_watch(events_.get(), folder.c_str(), events | IN_MASK_ADD | IN_ONLYDIR);
  if (watch < 0 && errno != ENOENT && errno != ENOTDIR) complete_ = false;
  const bool known = names_.contains(watch);
  if (watch >= 0) names_[watch].insert(name);
  // The folder may appear, and any folder above it may be moved away. Writes to the other files there must not wake us.
  if (!known && folder != "/") watch_entry(folder_of(folder), name_of(folder), to_names);
}

bool Watcher::take_events() {
  bool relevant = false;
  std::array<char, 8192> buffer{};
  const ssize_t size = read(events_.get(), buffer.data(), buffer.size());
  inotify_event event{};
  for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, buffer.data() + at, sizeof event);
    const auto& names = names_[event.wd];
    // An event with no name is about the folder itself, or says that events were lost.
    relevant = relevant || event.len == 0 || names.contains("") || names.contains(buffer.data() + at + sizeof event);
  }
  return relevant;
}

Watcher::Wake Watcher::wait(Moment until) {
  Wake wake = Wake::TimeUp;
  while (true) {
    std::array<pollfd, 2> sources{{{signals_.get(), POLLIN, 0}, {events_.get(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), static_cast<int>(std::min<Duration>(time_until(until), 1h).count()));
    if (sources[0].revents != 0) return Wake::Stop;
    if (sources[1].revents != 0 && take_events() && wake != Wake::Changed) {
      wake = Wake::Changed;
      until = now() + quiet_time;
    }
    if (now() >= until) return wake;
  }
}

}  // namespace nodesmith
