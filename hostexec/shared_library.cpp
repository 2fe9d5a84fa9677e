#include "hostexec/shared_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include "hostexec/descriptors.h"

namespace nodesmith {

void* library_function(const char* library, const char* name) {
  void* loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (void* function = loaded == nullptr ? nullptr : dlsym(loaded, name)) return function;
  const char* cause = dlerror();
  std::ignore = write_all(STDERR_FILENO, cat("nodesmith: cannot load ", cause == nullptr ? library : cause, '\n'), "");
  _exit(127);
}

}  // namespace nodesmith
