#include "hostexec/tree_writer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <span>

#include "base/owned.h"
#include "hostexec/descriptors.h"

namespace nodesmith {
namespace {

constexpr unsigned allowed_mode = 0755;

std::array<timespec, 2> times_of(std::int64_t modified) { return {{{0, UTIME_OMIT}, {modified, 0}}}; }

/// Creates the folder if need be. It stays private and writable until the end.
Result<Fd> enter(int parent, const std::string& name, const std::string& place) {
  constexpr int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  Fd folder(openat(parent, name.c_str(), flags));
  if (!folder && errno == ENOENT && mkdirat(parent, name.c_str(), 0700) == 0) {
    folder = Fd(openat(parent, name.c_str(), flags));
  }
  if (!folder) return fail_errno(place, "create a folder for it");
  return folder;
}

/// An earlier file of the name is not written over, since it may have other names.
Status clear(int folder, const std::string& name, const std::string& place) {
  return unlinkat(folder, name.c_str(), 0) == 0 || errno == ENOENT ? Status() : fail_errno(place, "replace it");
}

Status set_mode_and_time(int fd, unsigned mode, std::optional<std::int64_t> modified, const std::string& place) {
  if (fchmod(fd, mode & allowed_mode) != 0) return fail_errno(place, "set its mode");
  return !modified || futimens(fd, times_of(*modified).data()) == 0 ? Status() : fail_errno(place, "set its time");
}

Status complete(int folder, const TreeOutline::Details& outline, const std::string& folder_place) {
  for (const auto& [name, node] : outline.children) {
    if (node.kind == TarEntry::Kind::File) continue;
    const TreeOutline::Details& details = *node.details;
    const std::string place = cat(folder_place, '/', escaped(name));
    if (node.kind == TarEntry::Kind::Folder) {
      const Fd inner = TRY(enter(folder, name, place));
      TRY(complete(inner.get(), details, place));
      // An owner who is not root must be able to look for drift.
      TRY(set_mode_and_time(inner.get(), details.mode | S_IRUSR | S_IXUSR, details.modified, place));
      continue;
    }
    TRY(clear(folder, name, place));
    if (symlinkat(details.link.c_str(), folder, name.c_str()) != 0 ||
        utimensat(folder, name.c_str(), times_of(*details.modified).data(), AT_SYMLINK_NOFOLLOW) != 0) {
      return fail_errno(place, "create the link");
    }
  }
  return {};
}

}  // namespace

Status TreeWriter::add_hard_link(const Strings& path, const Strings& same_as) {
  const Fd from = TRY(folder_for(same_as));
  const Fd folder = TRY(folder_for(path));
  const std::string place = place_of(path);
  TRY(clear(folder.get(), path.back(), place));
  if (linkat(from.get(), same_as.back().c_str(), folder.get(), path.back().c_str(), 0) == 0) return {};
  return fail_errno(place, "create the hard link");
}

Status TreeWriter::begin_file(const Strings& path) {
  const Fd folder = TRY(folder_for(path));
  file_place_ = place_of(path);
  unflushed_ = 0;
  TRY(clear(folder.get(), path.back(), file_place_));
  file_ = Fd(openat(folder.get(), path.back().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600));
  return file_ ? Status() : fail_errno(file_place_, "create it");
}

Status TreeWriter::write(const TarReader::Block& block) {
  constexpr std::uint64_t most_unflushed = 8U << 20U;
  if (lseek(file_.get(), static_cast<off_t>(block.offset), SEEK_SET) < 0) return fail_errno(file_place_, "write it");
  TRY(write_all(file_.get(), block.bytes, file_place_));
  unflushed_ += block.bytes.size();
  if (unflushed_ < most_unflushed) return {};
  // Dirty pages count against the pod's memory limit, and the disk may as well work while we decompress.
  unflushed_ = 0;
  const bool started = sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0;
  return started || errno == ENOSYS ? Status() : fail_errno(file_place_, "write it");
}

Status TreeWriter::end_file(const TarEntry& entry) {
  const Fd file = std::move(file_);
  // A sparse file may end in a hole.
  if (ftruncate(file.get(), static_cast<off_t>(entry.size)) != 0) return fail_errno(file_place_, "write it");
  return set_mode_and_time(file.get(), entry.mode, entry.modified, file_place_);
}

Status TreeWriter::finish(const TreeOutline& outline) {
  TRY(complete(top_, outline.top(), target_));
  // One fsync for each of many thousand files would take minutes on a cloud disk.
  const Fd top(openat(top_, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return top && syncfs(top.get()) == 0 ? Status() : fail_errno(target_, "flush it");
}

std::string TreeWriter::place_of(const Strings& path) const { return cat(target_, '/', escaped(join(path, "/"))); }

Result<Fd> TreeWriter::folder_for(const Strings& path) const {
  const std::string place = place_of(path);
  Fd folder = TRY(enter(top_, ".", place));
  for (const auto& name : std::span(path).first(path.size() - 1)) folder = TRY(enter(folder.get(), name, place));
  return folder;
}

}  // namespace nodesmith
