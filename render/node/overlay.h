// A node as it would be with some files changed, without changing them.
#pragma once

#include <map>
#include <string>

#include "base/node_files.h"

namespace nodesmith {

class Overlay final : public NodeFiles {
 public:
  explicit Overlay(const NodeFiles& beneath) : beneath_(&beneath) {}

  /// `path` must have come from `locate` or `follow`.
  void put(const std::string& path, FileState state) { changed_[path] = std::move(state); }

  Result<std::string> locate(std::string_view path) const override { return beneath_->locate(path); }
  Result<FileState> entry(std::string_view path, Bytes bytes) const override;
  Result<Strings> list(std::string_view folder) const override;

 private:
  const NodeFiles* beneath_;
  std::map<std::string, FileState> changed_;
};

}  // namespace nodesmith
