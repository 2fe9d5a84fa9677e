// How a revision spreads over a pool.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/error.h"

namespace nodesmith {

enum class Mode : std::uint8_t { Apply, Plan };
enum class DeletionPolicy : std::uint8_t { Retain, Revert };

/// The times of the week at which a turn may begin.
class Window {
 public:
  /// "Sat 02:00-06:00 UTC", "Mon-Fri 22:00-04:00 +08:00; Sun 00:00-24:00". A problem has no place.
  static Result<Window> parse(const std::string& text);

  [[nodiscard]] bool is_open(WallTime time) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  struct Span {
    std::chrono::minutes start;  ///< From Monday 00:00 UTC.
    std::chrono::minutes length;
  };

  Status add(const std::string& part);

  std::string text_;
  std::vector<Span> spans_;
};

/// A number of nodes, or a share of the pool.
struct Budget {
  int amount = 10;
  bool percent = true;

  /// Rounded up, as a DaemonSet does, and never none.
  [[nodiscard]] std::size_t of(std::size_t nodes) const;
};

struct RolloutSpec {
  enum class Drain : std::uint8_t { IfRequired, Always, Never };
  enum class Reboot : std::uint8_t { Never, IfRequired };

  Budget max_unavailable;
  int canary = 1;
  Duration soak{};
  Drain drain = Drain::IfRequired;
  Duration drain_timeout = 10min;
  Reboot reboot = Reboot::Never;
  std::optional<Window> window;
  bool paused = false;
  std::string revision;
};

}  // namespace nodesmith
