#include "agent/envd/folder.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

#include <cerrno>
#include <cstdlib>

#include "base/architecture.h"
#include "base/node_files.h"
#include "base/owned.h"
#include "base/secrets.h"
#include "hostexec/descriptors.h"
#include "hostexec/processes.h"

namespace nodesmith::envd {
namespace {

Result<std::string> first_bytes(int file, std::size_t most, const std::string& place) {
  std::string bytes(most, '\0');
  const ssize_t size = pread(file, bytes.data(), bytes.size(), 0);
  if (size < 0) return fail_errno(place, "read it");
  bytes.resize(static_cast<std::size_t>(size));
  return bytes;
}

}  // namespace

std::string own_architecture() {
  utsname system{};
  uname(&system);
  return architecture_named(system.machine).value_or(system.machine);
}

Status check_not_noexec(const std::string& folder) {
  struct statvfs mount{};
  if (statvfs(folder.c_str(), &mount) != 0) return fail_errno(folder, "open the folder");
  if ((mount.f_flag & ST_NOEXEC) == 0) return {};
  return fail(Reason::IoError, folder, "the folder is mounted noexec, so envd cannot run from it",
              "use a volume on a file system without that option");
}

Status check_architecture(int file, const std::string& place) {
  const std::string start = TRY(first_bytes(file, program_header_bytes, place));
  const std::string own = own_architecture();
  const auto found = architecture_of(start);
  if (found == own || start.starts_with("#!")) return {};
  if (!found) {
    return fail(Reason::WrongArchitecture, place, cat("it is not a program for this machine's architecture, ", own),
                "give envd itself, not an archive or a web page");
  }
  return fail(Reason::WrongArchitecture, place, cat("wrong architecture: it is for ", *found, ", and this is ", own),
              cat("give an envd that is built for ", own));
}

Status check_sidecar(const std::string& folder) {
  const std::string path = path_under(folder, failure_name);
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return {};
  const std::string cause = printable(TRY(first_bytes(file.get(), 4096, path)));
  return fail(Reason::ArtifactUnavailable, folder, cat("the sidecar has failed: ", cause));
}

Status check_program(const std::string& folder, const std::string& name) {
  TRY(check_not_noexec(folder));
  const std::string path = path_under(folder, name);
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) {
    if (errno != ENOENT) return fail_errno(path, "open it");
    TRY(check_sidecar(folder));
    return fail(Reason::ArtifactUnavailable, path, "it is not there",
                "see the sidecar's log, or whether the node has the label ready.nodesmith.dev/envd");
  }
  TRY(check_architecture(file.get(), path));
  return access(path.c_str(), X_OK) == 0 ? Status() : fail_errno(path, "execute it");
}

void leave_termination_message(std::string_view message) {
  const std::string given = own_variable("ENVD_TERMINATION_LOG");
  const Fd file(open(given.empty() ? "/dev/termination-log" : given.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  // The kubelet keeps only the end of a longer one, and the cause is at the start.
  if (file) std::ignore = write_all(file.get(), message.substr(0, 4096), "");
}

}  // namespace nodesmith::envd
