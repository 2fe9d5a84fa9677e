// Puts what a `TreeOutline` has accepted into a folder. No link is followed, and none is made before the end.
#pragma once

#include <string>

#include "base/owned.h"
#include "hostexec/tree_outline.h"

namespace nodesmith {

class TreeWriter {
 public:
  /// `target` goes into problems.
  TreeWriter(int folder, std::string target) : top_(folder), target_(std::move(target)) {}

  Status add_hard_link(const Strings& path, const Strings& same_as);

  Status begin_file(const Strings& path);
  Status write(const TarReader::Block& block);
  Status end_file(const TarEntry& entry);

  /// Adds the symbolic links and the empty folders, gives folders their modes, and flushes all.
  Status finish(const TreeOutline& outline);

 private:
  [[nodiscard]] std::string place_of(const Strings& path) const;
  Result<Fd> folder_for(const Strings& path) const;

  int top_;
  std::string target_;
  Fd file_;
  std::string file_place_;
  std::uint64_t unflushed_ = 0;
};

}  // namespace nodesmith
