#include "agent/envd/container_log.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/envd_files.h"
#include "base/text.h"

namespace nodesmith::envd {

Result<ContainerLog> ContainerLog::open(const std::string& path) {
  ContainerLog log;
  log.file_ = Fd(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600));
  if (!log.file_) return fail_errno(path, "open it for envd's log");
  return log;
}

void ContainerLog::write(std::string_view bytes) {
  constexpr int patience_ms = 500;
  while (file_ && !bytes.empty()) {
    const ssize_t size = ::write(file_.get(), bytes.data(), bytes.size());
    if (size > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(size));
      stalled_ = false;
      continue;
    }
    pollfd room{file_.get(), POLLOUT};
    stalled_ = stalled_ || errno != EAGAIN || poll(&room, 1, patience_ms) <= 0;
    if (stalled_) return;
  }
}

void ContainerLog::say(std::string_view remark) { write(cat(launcher_name, ": ", remark, '\n')); }

bool ContainerLog::is_also(int fd) const {
  struct stat ours{};
  struct stat other{};
  return fstat(file_.get(), &ours) == 0 && fstat(fd, &other) == 0 && ours.st_dev == other.st_dev &&
         ours.st_ino == other.st_ino;
}

}  // namespace nodesmith::envd
