// The kinds of document, as `explain` and `schema` name them.
#pragma once

#include <optional>
#include <string>

#include "render/spec/codec.h"

namespace nodesmith {

struct DocumentKind {
  std::string api_version;
  std::string name;
  Shape spec;
};

/// In any letter case, or by its short name.
std::optional<DocumentKind> document_kind(const std::string& name);

}  // namespace nodesmith
