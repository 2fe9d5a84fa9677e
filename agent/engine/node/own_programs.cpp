#include "agent/engine/node/own_programs.h"

#include <filesystem>

#include "hostexec/node_root.h"

namespace nodesmith {

std::string own_program_path(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename(name);
}

Result<std::string> own_program(const std::string& name, Reason reason) {
  const std::string path = own_program_path(name);
  auto program = TRY(TRY(NodeRoot::open("/")).read(path));
  if (!program) return fail(reason, path, "it is missing", cat("keep ", name, " in the same folder as nodesmith"));
  return *std::move(program);
}

}  // namespace nodesmith
