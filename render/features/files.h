// Files that a document gives as they are to be.
#pragma once

#include "render/features/resources.h"

namespace nodesmith {

Status declare_file(const FileSpec& spec, const DownloadSpec& download, const RenderContext& context);

}  // namespace nodesmith
