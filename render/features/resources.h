// The closed set of things that the engine can compare, apply and undo.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/node_files.h"
#include "render/formats/keyed_file.h"
#include "render/node/facts.h"
#include "render/node/overlay.h"
#include "render/spec/spec.h"

namespace nodesmith {

/// What must follow when a resource's content changes.
struct Effects {
  bool reload = false;  ///< systemd reads its units again.
  Strings restart;
  Strings refresh;  ///< Restarted too, unless they are stopped.
  /// The kernel reads the file at boot, before the guard could undo it. So it is written once the node has survived.
  bool write_after_probes = false;
  /// Its reader takes every file in its folder, so our staged and backup files go in the folder above.
  bool stage_in_parent = false;

  void add(const Effects& more);
  bool operator==(const Effects&) const = default;
};

/// A file or link that is ours whole. A mode or an account that is not given stays as it is on the node.
struct WholeFile {
  std::string path;
  std::string content;
  Effects effects;
  bool is_link = false;
  std::optional<unsigned> mode;
  std::optional<std::uint32_t> uid;
  std::optional<std::uint32_t> gid;
  bool free_form = false;  ///< We would not recognise a secret in it, so a diff shows it only if all may read it.
  bool absent = false;     ///< Nothing must stand at the path.
  bool secret = false;     ///< No diff shows it.
  bool operator==(const WholeFile&) const = default;
};

/// One key, or one marked block, in a file that others write too.
struct SharedKey {
  std::string path;
  Strings key;
  std::optional<std::string> value;  ///< In canonical form; nothing if the key must not be there.
  Effects effects;
  bool secret = false;  ///< The file is for root alone while it holds this key.
  std::string seed;     ///< What the file starts as, if the node has none.
  KeyFormat format = KeyFormat::Toml;
  bool is_default = false;    ///< No document gives the value, so it yields to that of any owner whose does.
  bool is_copy = false;       ///< The seed repeats another's file or line, and the file starts anew when that changes.
  bool only_if_held = false;  ///< It stays if it is ours already, and is not set otherwise.
};

/// A file, or a folder with all that is in it, that is ours whole and comes from artifacts.
struct ArtifactInstall {
  /// What a folder gets beside its archives' content, or in its place. A later release's scripts and programs are no
  /// reason to make the folder again.
  struct Part {
    enum class Kind : std::uint8_t { Folder, Copy, Script, Artifact, OwnProgram };
    Kind kind = Kind::Folder;
    std::string path;    ///< Within the folder, as are all paths here.
    std::string source;  ///< The path of a copy's original, or a script's text.
  };

  std::string path;
  std::vector<Artifact> artifacts;
  Effects effects;
  // Of a file.
  std::optional<unsigned> mode;
  std::optional<std::uint32_t> uid;
  std::optional<std::uint32_t> gid;
  // Of a folder.
  bool unpacks = false;
  bool joins_others =
      false;  ///< What the folder has before the first install stays in it, unless the archives replace it.
  std::string subfolder;
  std::uint64_t most_bytes = 0;
  std::map<std::string, std::string> programs;  ///< Those that the archives must bring, each with a hint if not.
  std::vector<Part> parts;
  /// Texts in folders that it has. They change without the folder being made again.
  std::map<std::string, std::string> drop_ins;

  [[nodiscard]] bool is_folder() const { return unpacks || !parts.empty(); }
};

/// Something of the running node, which a reboot resets. What brings it back then is a file.
struct Setting {
  /// In the order in which they take effect: a module may bring a sysctl, and a unit may need both.
  enum class Kind : std::uint8_t { Module, Sysctl, Sysfs, Unit };
  // The values of a module or a unit.
  static constexpr const char* on = "on";
  static constexpr const char* off = "off";

  Kind kind = Kind::Module;
  std::string name;
  std::string value;
  bool is_match = false;  ///< Of a glob. It comes and goes with a device, which is no news.
  bool operator==(const Setting&) const = default;
};

/// Turns a sysctl's name into its path under /proc/sys, and back.
std::string swap_dots_and_slashes(std::string name);
/// sysctl.d takes dots or slashes, and the first one decides which separates. The other stands for a dot in a name.
std::string sysctl_with_dots(const std::string& name);
/// modprobe takes dashes too, but the kernel shows a module's name without.
inline std::string module_with_underscores(const std::string& name) { return replace_all(name, "-", "_"); }

/// What an owner wants the running node to have, wherever that is written. It is predicted, and then read back.
struct Expectation {
  enum class Of : std::uint8_t { Kubelet, Containerd, Systemd, Kernel };

  Of of = Of::Kubelet;
  std::string name;                  ///< As `status` shows it: "kubelet.maxPods". Equal names are one setting.
  Strings key;                       ///< How its reader finds it.
  std::optional<std::string> value;  ///< In JSON. Nothing if it must not be set.
  bool secret = false;               ///< Neither it nor what is found in its place is ever shown.
  bool operator==(const Expectation&) const = default;
};

/// An image to pull, or one archive to import.
struct Image {
  std::string reference;
  std::optional<Artifact> archive;
};

struct Resources {
  std::string owner;
  std::vector<WholeFile> files;
  std::vector<SharedKey> keys;
  std::vector<ArtifactInstall> installs;
  std::vector<Setting> settings;
  std::vector<Expectation> expectations;
  Strings boot_modules;
  std::vector<Image> images;
  PackagesSpec packages;
  std::vector<ScriptSpec> scripts;
  Problems warnings;
  Problems missing_prerequisites;  ///< Refusals, unless a package or a script brings what is missing first.
};

/// What a feature works with. `node` shows the node without what these owners did to it before, so a feature gives
/// the same resources at every run, and with the whole files that features have declared so far.
struct RenderContext {
  Overlay& node;
  const Facts& facts;
  Resources& resources;

  /// Declares the file that `file.path` leads to, or with `replace_link` whatever stands at that path itself. One with
  /// a credential and no mode is not for everyone to read.
  Status declare(WholeFile file, bool replace_link = false) const;
  /// Those for the node's architecture, of which there must be one at least.
  Result<std::vector<Artifact>> choose(std::vector<Artifact> artifacts, const DownloadSpec& download,
                                       const std::string& place) const;
  /// The same, where there must be exactly one.
  Result<Artifact> choose_one(const std::vector<Artifact>& artifacts, const DownloadSpec& download,
                              const std::string& place) const;
  /// Notes a missing prerequisite if the node's containerd is known to be older than `least`.
  void require_containerd(Version least, const std::string& place, std::string_view what_for) const;
  /// At each boot, and `now`.
  void load_module(const std::string& name, bool now = true) const;
  void warn(Reason reason, std::string place, std::string message, std::string hint = {}) const;
};

}  // namespace nodesmith
