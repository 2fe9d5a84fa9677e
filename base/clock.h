// Time: a steady clock for waiting, and UTC for records.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace nodesmith {

using namespace std::chrono_literals;
using Duration = std::chrono::milliseconds;
using Moment = std::chrono::steady_clock::time_point;
using WallTime = std::chrono::system_clock::time_point;

inline Moment now() { return std::chrono::steady_clock::now(); }
inline WallTime wall_now() { return std::chrono::system_clock::now(); }

/// Rounded up, and zero once `moment` has passed.
Duration time_until(Moment moment);
void pause_for(Duration duration);

/// "2030-01-02T03:04:05Z"
std::string utc_text(WallTime time);
/// Reads that form, with or without a fraction of a second.
std::optional<WallTime> parse_utc(const std::string& text);

}  // namespace nodesmith
