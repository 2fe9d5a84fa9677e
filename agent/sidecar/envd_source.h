// Where the sidecar gets envd, as its environment says.
#pragma once

#include <string>

#include "base/error.h"

namespace nodesmith {

struct EnvdSource {
  std::string url;  ///< Either this or `path`.
  std::string path;
  std::string sha256;  ///< In lower case. Only a `path` may be without one.
  std::string digest_variable;

  /// A variable with this machine's architecture as its suffix comes before the plain one.
  static Result<EnvdSource> from_environment();

  /// For messages. It holds no credential.
  [[nodiscard]] std::string place() const;
  /// Writes envd to the empty file `fd`. The caller checks it.
  Status fetch(int fd) const;
};

}  // namespace nodesmith
