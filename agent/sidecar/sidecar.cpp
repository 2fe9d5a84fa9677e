#include "agent/sidecar/sidecar.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "agent/engine/node/own_programs.h"
#include "agent/engine/resources/artifacts.h"
#include "agent/envd/folder.h"
#include "agent/envd/process.h"
#include "agent/sidecar/envd_source.h"
#include "hostexec/durable.h"
#include "hostexec/log.h"
#include "hostexec/processes.h"
#include "templates/templates.h"

namespace nodesmith {
namespace {

/// The shared volume. The sandbox may write there too, so no link in it leads out of it.
class SharedFolder {
 public:
  static Result<SharedFolder> open(const std::string& path) {
    if (!path.starts_with('/')) {
      return fail(Reason::InvalidValue, "ENVD_DIR", path.empty() ? "it is not set" : "it is not an absolute path",
                  "give the mountPath of the volume that the sandbox shares");
    }
    struct statvfs mount{};
    std::string nearest = path;
    while (statvfs(nearest.c_str(), &mount) != 0 && nearest != "/") nearest = folder_of(nearest);
    if ((mount.f_flag & ST_RDONLY) != 0) {
      return fail(Reason::IoError, path, "the folder is read-only, so envd cannot be put there",
                  "mount a volume at ENVD_DIR in the sidecar, without readOnly");
    }
    const NodeRoot whole = TRY(NodeRoot::open("/"));
    TRY(make_folders(whole, path));
    return SharedFolder(path, TRY(NodeRoot::open(path)));
  }

  /// Leaves a file that is right as it is.
  Status put(const std::string& name, const FileState& wanted) const {
    const FileState present = root_.entry(within(name), NodeFiles::Bytes::Read).value_or(FileState());
    if (present.content == wanted.content && present.mode == wanted.mode) return {};
    return placed(replace_file(root_, within(name), wanted));
  }

  Status remove(const std::string& name) const { return placed(remove_file(root_, within(name))); }

  Status put_envd(const EnvdSource& source) const {
    const std::string path = within(envd::envd_name);
    const std::string staged = within(".envd.new");
    TRY(placed(remove_file(root_, staged)));
    // Without a digest, the envd of an earlier start stays too: its source may have changed or gone since.
    if (root_.entry(path, NodeFiles::Bytes::Skip).value_or(FileState()).mode == 0755 && check(path, source)) return {};

    Status fetched;
    Status status = placed(create_staged(root_, path, staged, FileState::file("", 0755), [&](int fd) {
      fetched = source.fetch(fd);
      return Status();
    }));
    if (status) status = fetched;
    if (status) status = check(staged, source);
    if (status) return placed(rename_file(root_, staged, path));
    std::ignore = remove_file(root_, staged);
    return status;
  }

 private:
  SharedFolder(std::string path, NodeRoot root) : path_(std::move(path)), root_(std::move(root)) {}

  static std::string within(const std::string& name) { return '/' + name; }

  /// With the place as the pod sees it.
  Status placed(Status status) const {
    if (!status) status.error().place.insert(0, path_);
    return status;
  }

  Status check(const std::string& path, const EnvdSource& source) const {
    const Fd file = TRY(root_.open_file(path, O_RDONLY));
    if (const std::string found = TRY(file_sha256(file.get(), source.place()));
        !source.sha256.empty() && found != source.sha256) {
      return fail(Reason::DigestMismatch, source.place(),
                  cat("wrong digest: its sha256 is ", found, ", and ", source.digest_variable, " is ", source.sha256));
    }
    return envd::check_architecture(file.get(), source.place());
  }

  std::string path_;
  NodeRoot root_;
};

Status fill(const SharedFolder& folder, const std::string& path) {
  TRY(folder.remove(envd::failure_name));
  // The hook may run at any moment, and the script waits for the rest. A shell reads it even from a noexec folder.
  TRY(folder.put(envd::script_name, FileState::file(cat(templates::envd_run_sh), 0755)));
  TRY(envd::check_not_noexec(path));
  TRY(folder.put(envd::launcher_name, FileState::file(TRY(own_program(envd::launcher_name, Reason::IoError)), 0755)));
  const EnvdSource source = TRY(EnvdSource::from_environment());
  TRY(folder.put_envd(source));
  log_step(cat("envd from ", source.place(), " is in ", path));
  return {};
}

/// Returns only if it fails.
Status deliver_and_wait() {
  const std::string path = own_variable("ENVD_DIR");
  const SharedFolder folder = TRY(SharedFolder::open(path));
  if (const Status filled = fill(folder, path); !filled) {
    std::ignore = folder.put(envd::failure_name, FileState::file(Fault{filled.error()}.text() + '\n'));
    return filled;
  }
  // Every sandbox has a sidecar, so it waits as the small program. A signal on the way there stays pending.
  envd::block_signals({SIGTERM, SIGINT});
  // It is the image's own, which the sandbox cannot change.
  Strings words{own_program_path(envd::launcher_name), "wait"};
  execv(words[0].c_str(), argument_vector(words).data());
  return fail_errno(words[0], "execute it");
}

}  // namespace

Result<int> run_sidecar() {
  // PID 1 gets no signal that it has no handler for. Nothing needs tidying: the next start removes a staged file.
  for (const int signal : {SIGTERM, SIGINT}) std::ignore = std::signal(signal, [](int) { _exit(0); });
  const Problem problem = deliver_and_wait().error();
  envd::leave_termination_message(Fault{problem}.text());
  return Failure(problem);
}

}  // namespace nodesmith
