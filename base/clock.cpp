#include "base/clock.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <random>
#include <thread>

#include "base/text.h"

namespace nodesmith {
namespace {

constexpr const char* utc_format = "%Y-%m-%dT%H:%M:%S";

Clock* stand_in = nullptr;

}  // namespace

void use_clock(Clock* clock) { stand_in = clock; }

Moment now() { return stand_in == nullptr ? std::chrono::steady_clock::now() : stand_in->now(); }

WallTime wall_now() { return stand_in == nullptr ? std::chrono::system_clock::now() : stand_in->wall_now(); }

Duration time_until(Moment moment) { return std::max(std::chrono::ceil<Duration>(moment - now()), Duration::zero()); }

void pause_for(Duration duration) {
  stand_in == nullptr ? std::this_thread::sleep_for(duration) : stand_in->pause_for(duration);
}

Duration between(Duration least, Duration most) {
  static std::minstd_rand generator(std::random_device{}());
  return Duration(std::uniform_int_distribution<Duration::rep>(least.count(), most.count())(generator));
}

std::string utc_text(WallTime time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  if (gmtime_r(&seconds, &parts) == nullptr) return "";
  std::array<char, 32> text{};
  return std::string(text.data(), std::strftime(text.data(), text.size(), utc_format, &parts)) + 'Z';
}

std::optional<WallTime> parse_utc(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), utc_format, &parts);
  if (rest == nullptr || !text.ends_with('Z')) return std::nullopt;
  const std::string fraction = *rest == '.' ? std::string(rest + 1, text.c_str() + text.size() - 1) : "";
  const auto micros = parse_integer(cat(fraction, "000000").substr(0, 6));
  const std::time_t seconds = timegm(&parts);
  // The year 2200. The clock counts nanoseconds, and would overflow soon after, as would the span from long before
  // 1970.
  constexpr std::time_t latest = 7'258'118'400;
  if (!micros || seconds < 0 || seconds > latest) return std::nullopt;
  return std::chrono::system_clock::from_time_t(seconds) + std::chrono::microseconds(*micros);
}

}  // namespace nodesmith
