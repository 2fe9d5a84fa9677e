// The kinds of node that bring a kubelet and a containerd of their own.
#pragma once

#include <string_view>

#include "base/error.h"
#include "render/node/facts.h"

namespace nodesmith {

/// Refuses where a distribution writes `program`'s files anew at each start, or does not read them.
Status refuse_if_bundled(const Facts& facts, std::string_view program);

}  // namespace nodesmith
