// Cuts the stream of a watch into its events, one on each line, wherever the reads happen to end.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace nodesmith {

class EventSplitter {
 public:
  explicit EventSplitter(std::size_t longest_line = 16U << 20U) : longest_line_(longest_line) {}

  /// The lines that `bytes` completes, but for blank ones. From a line that is too long on, there are no more.
  Strings add(std::string_view bytes);
  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  std::size_t longest_line_;
  std::string unfinished_;
  bool overflowed_ = false;
};

}  // namespace nodesmith
