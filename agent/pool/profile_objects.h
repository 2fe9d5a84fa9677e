// Between NodeProfiles and the model. What cannot be read counts as absent.
#pragma once

#include <string>

#include "agent/kube/json.h"
#include "agent/pool/model.h"
#include "render/spec/document.h"

namespace nodesmith {

/// As a profile spells it.
inline const char* name_of(Mode mode) { return mode == Mode::Plan ? "Plan" : "Apply"; }
inline Mode mode_named(std::string_view name) { return name == "Plan" ? Mode::Plan : Mode::Apply; }

/// The pool as its NodeProfile's status says that it runs, with the spec's pacing. If the spec cannot be read, it is
/// paused.
Pool pool_from(const Json& profile);
/// The part of a NodeProfile's status that `pool_from` reads.
Json stored_status(const Pool& pool);
bool has_finalizer(const Json& profile);
/// Puts ours on or takes it off, unless the profile has changed since.
Json finalizer_patch(const Json& profile, bool wanted);

/// An object from the API server, as if it were in a file.
Result<Document> document_from(const Json& object);
/// The object that kubectl or Helm makes of a document. They read `0644` as 420 and `yes` as true, which mean the same
/// to us, but make another revision.
Json as_applied(const Document& document);

}  // namespace nodesmith
