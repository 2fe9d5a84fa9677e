#include "agent/engine/resources/artifacts.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/digest.h"
#include "base/places.h"
#include "hostexec/download.h"
#include "hostexec/durable.h"
#include "hostexec/log.h"
#include "hostexec/watcher.h"

namespace nodesmith {
namespace {

constexpr std::uint64_t most_cached_bytes = std::uint64_t{2} << 30U;
constexpr std::string_view plain_suffix = ".tar";
constexpr std::chrono::seconds longest_unused = 30 * 24h;

DownloadHints profile_download_hints() {
  return {.untrusted = "give a private authority as downloads.ca or caFile",
          .bad_authority = "downloads.ca and caFile take certificates in PEM",
          .bad_proxy = "check downloads.proxy, or https_proxy and the like",
          .unreachable = "check the URL and downloads.proxy; without a network, give a path",
          .stalled = "check the network and downloads.proxy",
          .busy = "try again later, or raise downloads.retries",
          .too_large = "raise downloads.maxSize"};
}

Status copy_from_node(const NodeRoot& root, const Artifact& artifact, int file) {
  if (!TRY(root.stat(artifact.path)).is_file())
    return fail(Reason::ArtifactUnavailable, artifact.path, "the node has no such file");
  const Fd source = TRY(root.open_file(artifact.path, O_RDONLY));
  std::uint64_t bytes = 0;
  return read_blocks(source.get(), artifact.path, [&](std::string_view block) -> Status {
    bytes += block.size();
    if (bytes <= artifact.download.most_bytes) return write_all(file, block, places::cache_folder);
    return fail(Reason::ArtifactTooLarge, artifact.path, "it is larger than " + size_text(artifact.download.most_bytes),
                "raise downloads.maxSize");
  });
}

/// The file that the artifact comes into. Another process may be fetching the same one, from a slower source.
Result<std::pair<std::string, Fd>> claim_part(const NodeRoot& root, const std::string& whole) {
  for (int others = 0;; ++others) {
    std::string part = cat(whole, others == 0 ? "" : cat('.', others), ".part");
    Fd file = TRY(root.open_file(part, O_RDWR | O_CREAT));
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return std::pair(std::move(part), std::move(file));
    if (errno != EWOULDBLOCK) return fail_errno(part, "lock it");
  }
}

bool is_claimed(const NodeRoot& root, const std::string& path) {
  const Fd file = root.open_file(path, O_RDONLY).value_or(Fd());
  return path.ends_with(".part") && file && flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

}  // namespace

Result<std::string> file_sha256(int file, const std::string& place) {
  Sha256 digest;
  TRY(read_blocks(file, place, [&](std::string_view block) {
    digest.add(block);
    return Status();
  }));
  return digest.hex();
}

Result<bool> is_downloading(const NodeRoot& root) {
  const Strings names = TRY(root.list(places::cache_folder));
  return std::ranges::any_of(
      names, [&](const std::string& name) { return is_claimed(root, path_under(places::cache_folder, name)); });
}

std::string source_of(const Artifact& artifact) {
  return artifact.url.empty() ? artifact.path : printable_url(artifact.url);
}

Status Artifacts::fill(const Artifact& artifact, int file) const {
  if (artifact.url.empty()) return copy_from_node(*root_, artifact, file);
  const DownloadSpec& how = artifact.download;
  const auto authority = how.authority_file.empty() ? "" : TRY(root_->read(how.authority_file));
  if (!authority)
    return fail(Reason::ArtifactUnavailable, how.authority_file, "the node has no such file for downloads.caFile");
  return download({.url = artifact.url,
                   .proxy = how.proxy,
                   .no_proxy = how.no_proxy,
                   .authority = cat(trim(cat(how.authority, '\n', *authority))),
                   .most_bytes = how.most_bytes,
                   .retries = how.retries,
                   .tell = [](const std::string& line) { log_step("  " + line); },
                   .cancelled = [this] { return stop_requested() || (superseded_ && superseded_()); },
                   .hints = profile_download_hints()},
                  file);
}

bool Artifacts::needs_download(const Artifact& artifact) const {
  return !artifact.url.empty() &&
         !root_->stat(path_under(places::cache_folder, artifact.sha256)).value_or(FileState()).is_file();
}

Result<Fd> Artifacts::obtain(const Artifact& artifact) const {
  const std::string whole = path_under(places::cache_folder, artifact.sha256);

  if (TRY(root_->stat(whole)).is_file()) {
    Fd file = TRY(root_->open_file(whole, O_RDONLY));
    futimens(file.get(), nullptr);  // It counts as used now.
    if (TRY(file_sha256(file.get(), whole)) == artifact.sha256) return file;
  }
  log_step(cat(artifact.url.empty() ? "copy " : "download ", source_of(artifact)));
  TRY(make_folders(*root_, places::cache_folder, 0700));
  auto [part, file] = TRY(claim_part(*root_, whole));
  if (artifact.url.empty() && ftruncate(file.get(), 0) != 0) return fail_errno(part, "empty it");
  const bool resumed = lseek(file.get(), 0, SEEK_END) > 0;
  if (const Status filled = fill(artifact, file.get()); !filled) {
    // Only a download that was cut is worth its room. A full disk would have the kubelet evict pods.
    const Reason reason = filled.error().reason;
    const bool resumable =
        (reason == Reason::ArtifactUnavailable || reason == Reason::Interrupted) && lseek(file.get(), 0, SEEK_END) > 0;
    if (!resumable) std::ignore = remove_file(*root_, part);
    return Failure(filled.error());
  }
  // An entry is verified at each use, so it need not be flushed.
  const std::string digest = TRY(file_sha256(file.get(), part));
  TRY(digest == artifact.sha256 ? rename_file(*root_, part, whole) : remove_file(*root_, part));
  if (digest == artifact.sha256) return std::move(file);
  if (resumed) return obtain(artifact);  // Its start may have been of an earlier upload.
  return fail(Reason::DigestMismatch, source_of(artifact), cat("its sha256 is ", digest, ", and not ", artifact.sha256),
              "the digest is at " + artifact.place);
}

Result<ArchiveFile> Artifacts::fetch(const Artifact& artifact) {
  if (!verified_.contains(artifact.sha256)) verified_.emplace(artifact.sha256, TRY(obtain(artifact)));
  return ArchiveFile{verified_.at(artifact.sha256).get(), source_of(artifact)};
}

Result<ArchiveFile> Artifacts::fetch_plain(const Artifact& artifact) {
  ArchiveFile archive = TRY(fetch(artifact));
  if (!TRY(is_compressed(archive))) return archive;
  if (!decompressed_.contains(artifact.sha256)) {
    Fd file = TRY(root_->open_file(path_under(places::cache_folder, cat(artifact.sha256, plain_suffix)),
                                   O_RDWR | O_CREAT | O_TRUNC));
    TRY(decompress(archive, file.get(), artifact.download.most_bytes));
    decompressed_.emplace(artifact.sha256, std::move(file));
  }
  return ArchiveFile{decompressed_.at(artifact.sha256).get(), archive.place};
}

std::string Artifacts::plain_path(const Artifact& artifact) const {
  return cat(places::cache_folder, '/', artifact.sha256, decompressed_.contains(artifact.sha256) ? plain_suffix : "");
}

Status Artifacts::prune(bool keep_used) const {
  struct Entry {
    std::string name;
    struct stat status{};
  };
  const Fd folder = TRY(root_->open_folder(places::cache_folder));
  std::vector<Entry> entries;
  for (const auto& name : TRY(root_->list(places::cache_folder))) {
    Entry entry{name};
    if (fstatat(folder.get(), name.c_str(), &entry.status, AT_SYMLINK_NOFOLLOW) == 0) entries.push_back(entry);
  }
  std::ranges::sort(entries, std::greater(), [](const Entry& entry) { return entry.status.st_mtime; });
  std::uint64_t kept = 0;
  for (const auto& [name, status] : entries) {
    const auto size = static_cast<std::uint64_t>(status.st_size);
    const bool fits = kept + size <= most_cached_bytes && time(nullptr) - status.st_mtime < longest_unused.count();
    const bool pending = keep_used && (verified_.contains(name) || name == entries.front().name);
    if ((fits || pending) && !name.ends_with(plain_suffix)) {
      kept += size;
    } else if (!is_claimed(*root_, path_under(places::cache_folder, name))) {
      TRY(remove_file(*root_, path_under(places::cache_folder, name)));
    }
  }
  return remove_empty_folder(*root_, places::cache_folder);
}

}  // namespace nodesmith
