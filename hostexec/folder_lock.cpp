#include "hostexec/folder_lock.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

namespace nodesmith {

Result<Fd> try_lock_folder(const NodeRoot& root, const std::string& folder) {
  Fd lock = TRY(root.open_folder(folder));
  if (!lock) return lock;
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return Fd();
    return fail_errno(folder, "lock it");
  }
  // The last holder may have removed the folder, and someone may have made a new one.
  const Fd current = TRY(root.open_folder(folder));
  struct stat locked{};
  struct stat named{};
  if (!current || fstat(lock.get(), &locked) != 0 || fstat(current.get(), &named) != 0) return Fd();
  return locked.st_ino == named.st_ino ? std::move(lock) : Fd();
}

}  // namespace nodesmith
