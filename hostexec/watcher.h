// Waits for a change to some files, or for a request to stop.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "base/owned.h"

namespace nodesmith {

/// Whether a request to stop is waiting for a Watcher to see it.
bool stop_requested();

/// Paths are this process's own.
class Watcher {
 public:
  enum class Wake : std::uint8_t { Changed, TimeUp, Stop };

  /// From now on SIGTERM and SIGINT end only a `wait`, so that work in progress finishes.
  static Result<Watcher> create();

  /// Forgets all that is watched, and what has happened to it so far.
  void reset();
  /// The file and its folders need not exist, and may be replaced.
  void watch_file(const std::string& path);
  /// Each of its entries.
  void watch_folder(const std::string& folder);
  /// False if the kernel gave no watch for something, as when its limit is reached. The caller must then poll.
  [[nodiscard]] bool complete() const { return complete_; }

  Wake wait(Moment until);
  /// For a caller that waits for more: when one of them can be read, `wait` has news.
  [[nodiscard]] std::vector<int> descriptors() const {
    return events_ ? std::vector{signals_.get(), events_.get()} : std::vector{signals_.get()};
  }

 private:
  explicit Watcher(Fd signals) : signals_(std::move(signals)) {}
  void watch_entry(const std::string& folder, const std::string& name, std::uint32_t events);
  /// Whether any of the pending events concerns what is watched.
  bool take_events();

  Fd signals_;
  Fd events_;
  std::map<int, std::set<std::string>> names_;  ///< By watch. The empty name stands for all.
  bool complete_ = true;
};

}  // namespace nodesmith
