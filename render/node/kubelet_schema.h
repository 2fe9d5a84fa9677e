// The top-level fields of the kubelet's config.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "render/formats/yaml.h"
#include "render/node/facts.h"

namespace nodesmith {

struct KubeletField {
  enum class Type : std::uint8_t { Boolean, Number, Interval, Text, List, TextMap, Map };
  Type type;
  Version since;
};

std::map<std::string, KubeletField> kubelet_fields();

/// Quotes each scalar that the kubelet wants as text, and no other. How it was written does not count, since an
/// expression's value is always written as text.
Yaml with_kubelet_types(Yaml config);

}  // namespace nodesmith
