// What each runtime's file provides, and what it works with.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "render/runtimes/runtimes.h"
#include "render/spec/codec.h"

namespace nodesmith {

using Due = Check::Due;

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

/// What a profile asks of one runtime, and what follows from that. Each runtime derives its own.
struct RuntimeSpec {
  std::string place;

  virtual ~RuntimeSpec() = default;
  [[nodiscard]] virtual std::vector<Advertisement> advertisements() const = 0;
  /// All but its keys in containerd's config.
  virtual Status declare(const DownloadSpec& /*download*/, const RenderContext& /*context*/) const { return {}; }
  [[nodiscard]] virtual bool has_handlers() const { return false; }
  virtual Status declare_handlers(ConfigDraft& /*draft*/, const RenderContext& /*context*/) const { return {}; }
  /// The first check is the one that tells whether the node is of the right kind at all.
  virtual void examine(const ProfileSpec& profile, Examination& node) const = 0;
};

/// The keys of a containerd handler, each with its value in canonical TOML, or with nothing if it is dropped.
using HandlerKeys = std::map<Strings, std::optional<std::string>>;

/// What a profile can say of any containerd handler.
struct HandlerSettings {
  std::string digest;  ///< Of its block in the profile.
  HandlerKeys handler;
  Labels overhead;
  std::optional<SmokeSpec> smoke;
};

/// A runtime that containerd runs, with one block for all of its handlers.
struct HandlerRuntimeSpec : RuntimeSpec, HandlerSettings {
  static constexpr bool has_runtime_class = true;

  [[nodiscard]] bool has_handlers() const final { return true; }
};

/// What a node that no profile describes seems to have of a runtime.
struct RuntimeGuess {
  SharedRuntimeSpec spec;  ///< Null if the node is not to be examined for it.
  bool traced = false;     ///< The node has a trace of it.
};

/// A node has at most one of the runtimes that have this.
struct Rivalry {
  std::string_view why;                    ///< It cannot share a node with a rival that is later in the table.
  SharedRuntimeSpec (*usual)() = nullptr;  ///< Its defaults, whose labels its rivals displace.
};

/// A row of the table of runtimes, which is in runtimes.cpp.
struct Runtime {
  std::string_view name;   ///< Of its field in a profile.
  std::string_view about;  ///< For the reference page.
  Codec<SharedRuntimeSpec> (*codec)() = nullptr;
  std::optional<Rivalry> rivalry;
  bool allocates = false;
  RuntimeGuess (*guess)(const Examination&) = nullptr;  ///< Null if only a profile can tell of it.
  /// The spec that the names of containerd's handlers stand for, or null. Itself null if they never tell.
  SharedRuntimeSpec (*behind)(const Strings& handlers) = nullptr;
};

/// In the order of their fields, which is also that in which they declare and are examined.
std::span<const Runtime* const> all_runtimes();

template <class T>
SharedRuntimeSpec usual_spec() {
  return std::make_shared<const T>();
}

extern const Runtime kata_runtime;
extern const Runtime cube_runtime;
extern const Runtime nvidia_runtime;
extern const Runtime qgpu_runtime;
extern const Runtime envd_runtime;
extern const Runtime other_handlers_runtime;

// What a pod asks for on a qGPU node.
constexpr const char* qgpu_core = "tke.cloud.tencent.com/qgpu-core";
constexpr const char* qgpu_memory = "tke.cloud.tencent.com/qgpu-memory";

// GPU nodes are checked for these too.
constexpr const char* cube_folder = "/opt/cube-cri";
constexpr const char* cube_socket = "/run/cube-cri/runtime-resource.sock";

/// What a module brings is due before a change, unless the profile itself loads one whose name has this `prefix`.
Check::Due due_unless_loaded(const ProfileSpec& profile, std::string_view prefix);

/// An advertisement with its ready label.
Advertisement advertisement_named(const std::string& name);
/// The same, with what `spec` says on top of the usual `overhead`.
Advertisement advertisement_named(const std::string& name, const HandlerSettings& spec, const Labels& overhead = {});

/// A handler's effective keys. None if there is no such handler.
HandlerKeys keys_of_handler(const ContainerdSetup& setup, const std::string& name);
/// Replaces that key in any letter case, and the tables and keys that overlap it.
void put_handler_key(HandlerKeys& keys, const TomlKey& key, const std::optional<std::string>& value);
/// Sets `keys` with the `overrides` on top, and keeps runc defined.
Status set_handler(ConfigDraft& draft, const std::string& name, HandlerKeys keys, const HandlerKeys& overrides);

constexpr const char* runc_type = "io.containerd.runc.v2";
/// The name of the program that containerd looks for. Empty if `type` is no runtime type.
std::string shim_of_type(const std::string& type);
/// Of the folders where containerd looks for shims, that of its "opt" plugin is the one that is not under /usr.
std::string shim_folder(const ContainerdSetup& setup);
/// containerd 1.6.20 takes `runtime_path`, and then looks for the shim by its type all the same. So 1.x gets a link.
Status link_shim(const ContainerdSetup& setup, const std::string& handler, const RenderContext& context);

}  // namespace nodesmith
