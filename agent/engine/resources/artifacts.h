// The node's cache of artifacts, by digest. Nothing depends on an entry staying there. The caller holds the lock,
// unless it only fetches.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "hostexec/archive.h"
#include "hostexec/node_root.h"
#include "render/spec/host_spec.h"

namespace nodesmith {

/// For one change. Each artifact is fetched and verified once, and stays open.
class Artifacts {
 public:
  /// `superseded` is asked during a download, and ends it.
  explicit Artifacts(const NodeRoot& root, std::function<bool()> superseded = {})
      : root_(&root), superseded_(std::move(superseded)) {}

  [[nodiscard]] bool needs_download(const Artifact& artifact) const;

  /// One that is on the node is copied too, so that nobody can change it once it is verified.
  Result<ArchiveFile> fetch(const Artifact& artifact);

  /// The same without its compression, in a file that lasts until `prune`.
  Result<ArchiveFile> fetch_plain(const Artifact& artifact);
  /// Where that is on the node.
  [[nodiscard]] std::string plain_path(const Artifact& artifact) const;

  /// Deletes what has not been used for long, and what is past the cache's size. After a failed change, `keep_used`
  /// spares this change's own, for the next try.
  Status prune(bool keep_used) const;

  /// What the installs that have been inspected will take, by their paths.
  std::map<std::string, std::uint64_t> sizes;

 private:
  Status fill(const Artifact& artifact, int file) const;
  Result<Fd> obtain(const Artifact& artifact) const;

  const NodeRoot* root_;
  std::function<bool()> superseded_;
  std::map<std::string, Fd> verified_;
  std::map<std::string, Fd> decompressed_;
};

/// Of an open file of any size. `place` goes into problems.
Result<std::string> file_sha256(int file, const std::string& place);

/// Where it comes from, without credentials.
std::string source_of(const Artifact& artifact);

/// Whether any process is fetching into the cache.
Result<bool> is_downloading(const NodeRoot& root);

}  // namespace nodesmith
