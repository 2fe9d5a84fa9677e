// Downloads of any size, streamed to a file.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/clock.h"
#include "base/error.h"

namespace nodesmith {

/// What to do about each failure that a setting may mend. Only the caller knows what its settings are called.
struct DownloadHints {
  std::string untrusted;      ///< The server's certificate is not accepted.
  std::string bad_authority;  ///< `authority` is not PEM.
  std::string bad_proxy;
  std::string unreachable;
  std::string stalled;
  std::string busy;  ///< The server still asks for patience after the last retry.
  std::string too_large;
};

struct Download {
  std::string url;
  std::string proxy;      ///< Empty: as `https_proxy` and the like say.
  std::string no_proxy;   ///< Empty: as `no_proxy` says.
  std::string authority;  ///< PEM. It is trusted beside the system's.
  std::uint64_t most_bytes = UINT64_MAX;
  int retries = 4;        ///< In a row, without getting further.
  Duration backoff = 1s;  ///< Before the first retry. It doubles.
  Duration stall = 60s;   ///< A transfer that is silent for this long counts as cut.
  /// Gets a line for people now and then: progress, and the cause of each retry.
  std::function<void(const std::string&)> tell;
  /// Asked about once a second. True ends the download with `Interrupted`.
  std::function<bool()> cancelled;
  DownloadHints hints;
};

/// `url` without its user, password and query, any of which may be a credential.
std::string printable_url(const std::string& url);

/// Completes the file `fd`, which may hold the start of an earlier try. It starts over if the server cannot resume.
/// After a failure the file has what has come so far. A problem's place is the printable URL. The caller flushes
/// the file, and checks its digest: that alone shows that the parts belong together.
Status download(const Download& request, int fd);

}  // namespace nodesmith
