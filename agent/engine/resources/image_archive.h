// What an archive of container images holds.
#pragma once

#include <map>
#include <string>

#include "hostexec/archive.h"

namespace nodesmith {

/// The names that containerd will give its images, each with the id that CRI will show. Fails if there is no name, or
/// if an image is not for `architecture`.
Result<std::map<std::string, std::string>> images_in(const ArchiveFile& archive, const std::string& architecture);

/// "busybox" is "docker.io/library/busybox:latest".
std::string full_image_name(const std::string& reference);

}  // namespace nodesmith
