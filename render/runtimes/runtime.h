// What each runtime's file provides, and what it works with.
#pragma once

#include <string>
#include <vector>

#include "render/runtimes/runtimes.h"

namespace nodesmith {

struct Finding {
  Check::Verdict verdict = Check::Verdict::Pass;
  std::string seen;
  std::string remedy;
};
inline Finding passes(std::string seen) { return {Check::Verdict::Pass, std::move(seen)}; }
inline Finding warns(std::string seen, std::string remedy) {
  return {Check::Verdict::Warn, std::move(seen), std::move(remedy)};
}
inline Finding fails(std::string seen, std::string remedy) {
  return {Check::Verdict::Fail, std::move(seen), std::move(remedy)};
}

/// One look at a node. What cannot be read counts as not there.
struct Examination {
  explicit Examination(const Facts& node) : facts(node), containerd(load_containerd(node)) {}

  const Facts& facts;
  Result<ContainerdSetup> containerd;
  Checks checks;

  void add(std::string runtime, std::string name, Check::Due due, Finding finding);
  [[nodiscard]] bool has(const std::string& path) const;
  [[nodiscard]] bool has_program(const std::string& path) const;
  [[nodiscard]] std::string text(const std::string& path) const;
  [[nodiscard]] Strings names(const std::string& folder) const;
  /// A string of a containerd handler; empty if it is not set.
  [[nodiscard]] std::string of_handler(const std::string& handler, const TomlKey& key) const;
  [[nodiscard]] Strings handlers() const;

  // Checks that several runtimes make.
  [[nodiscard]] Finding virtualisation() const;
  [[nodiscard]] Finding handler(const std::string& name) const;
};

/// Each function but `guess` is called only for a spec that `is_in`. Those that a runtime has no use for are null.
struct Runtime {
  std::string_view name;
  bool exclusive = false;  ///< A node has at most one of those that are.
  bool allocates = false;
  bool (*is_in)(const RuntimesSpec&) = nullptr;
  std::vector<Advertisement> (*advertisements)(const RuntimesSpec&) = nullptr;
  Status (*declare)(const Spec&, const RenderContext&) = nullptr;
  Status (*declare_handlers)(const RuntimesSpec&, ConfigDraft&, const RenderContext&) = nullptr;
  /// The first check is the one that tells whether the node is of the right kind at all.
  void (*examine)(const ProfileSpec&, Examination&) = nullptr;
  /// Fills in the spec that the node seems to have, if it could have one, and says whether there is a trace of that.
  bool (*guess)(const Examination&, RuntimesSpec&) = nullptr;
};

extern const Runtime kata_runtime;
extern const Runtime cube_runtime;
extern const Runtime nvidia_runtime;
extern const Runtime qgpu_runtime;
extern const Runtime envd_runtime;

// GPU nodes are checked for these too.
constexpr const char* cube_folder = "/opt/cube-cri";
constexpr const char* cube_socket = "/run/cube-cri/runtime-resource.sock";

/// What a module brings is due before a change, unless the profile itself loads one whose name has this `prefix`.
Check::Due due_unless_loaded(const ProfileSpec& profile, std::string_view prefix);

/// An advertisement with its ready label, and with what `spec` says on top of the usual `overhead`.
Advertisement advertisement_named(const std::string& name, const RuntimeSpec& spec, const Labels& overhead = {});

/// A handler's effective keys. None if there is no such handler.
HandlerKeys keys_of_handler(const ContainerdSetup& setup, const std::string& name);
/// Sets `keys` with the `overrides` on top, and keeps runc defined.
Status set_handler(ConfigDraft& draft, const std::string& name, HandlerKeys keys, const HandlerKeys& overrides);

}  // namespace nodesmith
