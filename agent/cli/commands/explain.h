// The reference, printed from the tables that the parser and the errors use.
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

/// A Markdown table of the fields of a kind of document, or of the reason codes.
Result<std::string> explain(const std::string& topic);

}  // namespace nodesmith
