#include "hostexec/shared_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include "hostexec/descriptors.h"
#include "hostexec/libcurl.h"
#include "hostexec/libsystemd.h"

namespace nodesmith {
namespace {

void* or_exit(void* loaded, const char* library) {
  if (loaded != nullptr) return loaded;
  const char* cause = dlerror();
  std::ignore = write_all(STDERR_FILENO, cat("nodesmith: cannot load ", cause == nullptr ? library : cause, '\n'), "");
  _exit(127);
}

void* open_library(const char* library) { return or_exit(dlopen(library, RTLD_NOW | RTLD_LOCAL), library); }

}  // namespace

void* library_function(const char* library, const char* name) {
  return or_exit(dlsym(open_library(library), name), library);
}

void load_libraries() {
  for (const char* library : {libcurl, libsystemd}) open_library(library);
}

}  // namespace nodesmith
