#include "agent/cli/output/rollout_display.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "agent/cli/output/pool_text.h"
#include "agent/cli/output/text.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

constexpr std::size_t bar_width = 20;

/// A line that wraps could not be drawn over. No character is wider than its bytes are many.
std::string fitted(const std::string& line) {
  winsize size{};
  const bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  std::string start = line.substr(0, known ? size.ws_col - 1U : 79U);
  while (!is_utf8(start)) start.pop_back();
  return start;
}

}  // namespace

void RolloutDisplay::show(const std::vector<PoolView>& pools) {
  Strings lines;
  lines.reserve(pools.size());
  for (const auto& pool : pools) lines.push_back(progress_text(pool, redraws_ ? bar_width : 0));
  if (lines == shown_) return;
  clear();
  for (const auto& line : lines) {
    if (redraws_)
      print(fitted(line) + '\n');
    else if (!is_among(line, shown_))
      log_step(line);
  }
  shown_ = std::move(lines);
}

void RolloutDisplay::clear() {
  if (!redraws_ || shown_.empty()) return;
  print(cat("\033[", shown_.size(), "A\r\033[J"));
  shown_.clear();
}

}  // namespace nodesmith
