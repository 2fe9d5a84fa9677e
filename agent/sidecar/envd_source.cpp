#include "agent/sidecar/envd_source.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "agent/envd/folder.h"
#include "base/architecture.h"
#include "base/owned.h"
#include "hostexec/descriptors.h"
#include "hostexec/download.h"
#include "hostexec/log.h"
#include "hostexec/processes.h"

namespace nodesmith {
namespace {

constexpr const char* path_in_derived_image = "/envd";
constexpr std::uint64_t largest_envd = std::uint64_t{512} << 20U;

std::string suffixed(std::string_view name, std::string architecture) {
  std::ranges::transform(architecture, architecture.begin(), [](unsigned char c) { return std::toupper(c); });
  return cat(name, '_', architecture);
}

std::string name_in_force(const std::string& name) {
  const std::string own = suffixed(name, envd::own_architecture());
  return own_variable(own).empty() ? name : own;
}

Failure no_source() {
  const std::string own = envd::own_architecture();
  for (const auto& other : known_architectures()) {
    for (const char* name : {"ENVD_URL", "ENVD_SOURCE"}) {
      if (own_variable(suffixed(name, other)).empty()) continue;
      return fail(Reason::WrongArchitecture, suffixed(name, other),
                  cat("no envd is given for this architecture, ", own),
                  cat("set ", suffixed(name, own), ", or keep the pod on ", other, " nodes"));
    }
  }
  return fail(Reason::MissingField, "ENVD_URL", "nothing says where envd comes from",
              "set ENVD_URL and ENVD_SHA256, or ENVD_SOURCE, or derive an image that has /envd");
}

Result<Fd> open_given(const std::string& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return fail(Reason::ArtifactUnavailable, path, cat("cannot open it: ", std::strerror(errno)));
  return file;
}

DownloadHints sidecar_hints() {
  const char* authority = "ENVD_CA_FILE names a private authority's certificate, in PEM";
  const char* source = "check ENVD_URL, and https_proxy if there is a proxy";
  return {.untrusted = authority,
          .bad_authority = authority,
          .bad_proxy = source,
          .unreachable = source,
          .stalled = source,
          .busy = source,
          .too_large = source};
}

}  // namespace

Result<EnvdSource> EnvdSource::from_environment() {
  const std::string url_variable = name_in_force("ENVD_URL");
  const std::string path_variable = name_in_force("ENVD_SOURCE");
  EnvdSource source{own_variable(url_variable), own_variable(path_variable), "", name_in_force("ENVD_SHA256")};
  source.sha256 = lower(trim(own_variable(source.digest_variable)));

  if (!source.url.empty() && !source.path.empty()) {
    return fail(Reason::InvalidValue, url_variable, cat(path_variable, " is set too"), "give one of them");
  }
  if (!source.url.empty() && source.sha256.empty()) {
    return fail(Reason::MissingField, url_variable,
                cat("it needs its digest in ", replace_all(url_variable, "URL", "SHA256")));
  }
  if (!source.sha256.empty() &&
      (source.sha256.size() != 64 || source.sha256.find_first_not_of("0123456789abcdef") != std::string::npos)) {
    return fail(Reason::InvalidValue, source.digest_variable, "a digest has 64 hex digits", "sha256sum prints it");
  }
  if (source.url.empty() && source.path.empty()) {
    if (access(path_in_derived_image, F_OK) != 0) return no_source();
    source.path = path_in_derived_image;
  }
  return source;
}

std::string EnvdSource::place() const { return url.empty() ? path : printable_url(url); }

Status EnvdSource::fetch(int fd) const {
  if (url.empty()) {
    std::uint64_t size = 0;
    return read_blocks(TRY(open_given(path)).get(), path, [&](std::string_view block) -> Status {
      size += block.size();
      if (size > largest_envd)
        return fail(Reason::ArtifactTooLarge, path, cat("it is larger than ", size_text(largest_envd)));
      return write_all(fd, block, "ENVD_DIR");
    });
  }
  Download request{.url = url,
                   .most_bytes = largest_envd,
                   .tell = [](const std::string& news) { log_step(news); },
                   .hints = sidecar_hints()};
  if (const std::string authority = own_variable("ENVD_CA_FILE"); !authority.empty()) {
    request.authority = TRY(read_all(TRY(open_given(authority)).get(), authority));
  }
  return download(request, fd);
}

}  // namespace nodesmith
