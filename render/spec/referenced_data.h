// The keys of ConfigMaps and Secrets, as the bytes of files and the variables of scripts.
#pragma once

#include <map>
#include <string>

#include "render/expr/substitution.h"
#include "render/spec/document.h"
#include "render/spec/host_spec.h"

namespace nodesmith {

struct DataKey {
  std::string place;
  std::string bytes;
};

/// Of a ConfigMap or a Secret. With `only`, its other keys are neither given nor judged.
Result<std::map<std::string, DataKey>> data_of(const Document& document, const std::string& only = "");

/// All that `host` references.
std::vector<Reference> config_maps_of(const HostSpec& host);

/// Gives the files their content and the scripts their variables. `documents` has the ConfigMaps. `substitution` gets
/// the warnings, and notes which keys of the Secrets are used.
Status fill_in_data(HostSpec& host, const Lookup& documents, const Lookup& secrets, Substitution& substitution);

}  // namespace nodesmith
