#include "agent/kube/event_splitter.h"

#include <utility>

namespace nodesmith {

Strings EventSplitter::add(std::string_view bytes) {
  Strings lines;
  while (!overflowed_) {
    const std::string_view part = bytes.substr(0, bytes.find('\n'));
    overflowed_ = unfinished_.size() + part.size() > longest_line_;
    if (overflowed_) break;
    unfinished_ += part;
    if (part.size() == bytes.size()) break;
    bytes.remove_prefix(part.size() + 1);
    if (std::string line = std::exchange(unfinished_, {}); !trim(line).empty()) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace nodesmith
