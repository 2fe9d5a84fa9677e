// Kubernetes objects as YAML, for people to read.
#pragma once

#include <string>
#include <vector>

#include "agent/kube/json.h"

namespace nodesmith {

/// One block-style document for each object, after a line "---". kubectl reads them back equal.
std::string yaml_text(const std::vector<Json>& objects);

}  // namespace nodesmith
