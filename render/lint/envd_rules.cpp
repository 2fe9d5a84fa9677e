#include <algorithm>

#include "base/envd_files.h"
#include "base/node_files.h"
#include "render/lint/mounts.h"
#include "render/lint/rules.h"

namespace nodesmith {
namespace {

constexpr auto node_release = "/opt/nodesmith/envd/current";
constexpr auto recognised_name = "runtime";

/// A folder in a container, and the field that names it.
struct Folder {
  DocumentField field;
  std::string path;
};

DocumentField envd_dir_of(const DocumentField& container) { return container["env"].named("ENVD_DIR"); }

bool lacks_envd_dir(const DocumentField& container) {
  return !envd_dir_of(container).present() && !container["envFrom"].present();
}

/// Nothing if it is not set, or if only the running pod knows its value.
std::optional<Folder> envd_folder_of(const DocumentField& container) {
  const DocumentField value = envd_dir_of(container)["value"];
  if (value.text().empty() || contains(value.text(), "$(")) return std::nullopt;
  return Folder{value, normal_path(value.text())};
}

/// The word with which a container starts envd: the path of the script, or of the launcher behind it.
std::optional<Folder> start_of(const DocumentField& container) {
  for (const auto& command :
       {container["lifecycle"]["postStart"]["exec"]["command"], container["command"], container["args"]}) {
    for (const auto& argument : command.items()) {
      // It may be a whole line for `sh -c`.
      std::string line = replace_all(replace_all(argument.text(), "\"", ""), "'", "");
      std::ranges::replace_if(line, [](char c) { return c == ';' || c == '&' || c == '|' || c == '>'; }, ' ');
      for (const auto& word : split(single_spaced(line), ' ')) {
        const std::size_t name = word.rfind('/') + 1;
        if (is_among(word.substr(name), {"envd-run.sh", "nodesmith-envd"}))
          return Folder{argument, word.substr(0, name)};
      }
    }
  }
  return std::nullopt;
}

bool runs_its_image(const DocumentField& container) {
  return !container["command"].present() && !container["args"].present();
}

bool has_kruise_image(const DocumentField& container) { return contains(container["image"].text(), "agent-runtime"); }

bool names_agent_runtime(const Workload& workload) {
  return workload.object["spec"]["runtimes"].named("agent-runtime").present();
}

bool is_node_folder(const MountedPath& place) {
  return place.on_node() && is_among(place.path, {envd::node_folder, node_release});
}

/// One pod's way of getting envd: from a sidecar over a shared volume, or from the node's folder.
class EnvdPod {
 public:
  EnvdPod(const Workload& workload, Remarks& remarks)
      : workload_(workload), pod_(workload.pod()), containers_(workload.containers()), remarks_(remarks) {
    for (const auto& container : workload.init_containers()) {
      if (is_sidecar(container)) sidecars_.push_back(container);
    }
    sidecars_are_init_ = !sidecars_.empty();
    // Before Kubernetes 1.29, a sidecar is one of the containers.
    for (const auto& container : containers_) {
      const bool starts_elsewhere = !start_of(container) && std::ranges::any_of(containers_, starts_envd);
      if (sidecars_.empty() && starts_elsewhere && is_sidecar(container)) sidecars_.push_back(container);
    }
    for (const auto& volume : pod_["volumes"].items())
      has_node_volume_ =
          has_node_volume_ || is_at_or_under(normal_path(volume["hostPath"]["path"].text()), envd::node_folder);
  }

  [[nodiscard]] bool uses_envd() const {
    return !sidecars_.empty() || has_node_volume_ ||
           std::ranges::any_of(containers_, [](const DocumentField& container) {
             return starts_envd(container) || envd_dir_of(container).present();
           });
  }

  void check_init_name() {
    const DocumentField list = pod_["initContainers"];
    if (list.named(recognised_name).present()) return;
    remarks_.finding(Reason::EnvdInitUnrecognised, sidecars_are_init_ ? sidecars_.front()["name"] : list,
                     "no init container is named \"runtime\", so a SandboxClaim does not initialise envd, which then "
                     "has no access token and is open to all who reach it",
                     sidecars_are_init_
                         ? "rename this one to runtime"
                         : "add one by that name; it may be the sandbox's image with the command [\"true\"]");
  }

  void check_install() {
    for (const auto& sidecar : sidecars_) check_sidecar(sidecar);
    for (const auto& sandbox : find_sandboxes()) check_sandbox(sandbox);
  }

 private:
  static bool starts_envd(const DocumentField& container) { return start_of(container).has_value(); }

  /// An init container that only lends its name, or only reads the node's folder, is none.
  [[nodiscard]] bool is_sidecar(const DocumentField& container) const {
    if (const auto folder = envd_folder_of(container)) {
      const auto place = mounted_path(pod_, container, folder->path);
      return !place || !is_node_folder(*place);
    }
    const bool by_name = container["name"].text() == recognised_name && container["volumeMounts"].present();
    return envd_dir_of(container).present() || (runs_its_image(container) && (by_name || has_kruise_image(container)));
  }

  /// The containers that start envd, or else the one that was most likely meant to.
  [[nodiscard]] std::vector<DocumentField> find_sandboxes() const {
    std::vector<DocumentField> found;
    std::ranges::copy_if(containers_, std::back_inserter(found), starts_envd);
    if (!found.empty() || containers_.empty()) return found;
    const auto meant =
        std::ranges::find_if(containers_, [](const DocumentField& one) { return envd_dir_of(one).present(); });
    return {meant == containers_.end() ? containers_.front() : *meant};
  }

  void not_shared(const DocumentField& field, std::string cause, std::string remedy) {
    remarks_.finding(Reason::EnvdFolderNotShared, field, std::move(cause), std::move(remedy));
  }

  /// Kruise and a StatefulSet add a volume for each claim template.
  [[nodiscard]] bool is_declared(const MountedPath& place) const {
    return place.volume.present() ||
           std::ranges::any_of(
               workload_.object["spec"]["volumeClaimTemplates"].items(),
               [&](const DocumentField& claim) { return claim["metadata"]["name"].text() == place.volume_name(); });
  }

  void check_sidecar(const DocumentField& sidecar) {
    if (sidecars_are_init_ && runs_its_image(sidecar) && sidecar["restartPolicy"].text() != "Always") {
      remarks_.warning(Reason::Risky, sidecar["restartPolicy"],
                       "envd's sidecar keeps running, so as a plain init container it holds up the pod for ever",
                       "set restartPolicy: Always");
    }
    const auto folder = envd_folder_of(sidecar);
    if (lacks_envd_dir(sidecar))
      not_shared(sidecar["env"], "the sidecar has no ENVD_DIR to put envd in",
                 "set it to the shared volume's mountPath");
    if (!folder) return;
    const auto place = mounted_path(pod_, sidecar, folder->path);
    if (!place) {
      not_shared(folder->field, cat(folder->path, " is on no volume, so envd stays in this container"),
                 "mount one emptyDir at ENVD_DIR, here and in the sandbox");
    } else if (!is_declared(*place)) {
      not_shared(place->mount["name"], cat("the pod has no volume \"", place->volume_name(), '"'),
                 cat("add it to ", pod_["volumes"].path, " as an emptyDir"));
    } else if (place->mount["readOnly"].is_true()) {
      not_shared(place->mount["readOnly"], cat("the sidecar cannot put envd in ", folder->path), "remove readOnly");
    } else {
      filled_.push_back(*place);
    }
  }

  void check_sandbox(const DocumentField& sandbox) {
    const auto folder = envd_folder_of(sandbox);
    const auto start = start_of(sandbox);
    if (!start) {
      remarks_.finding(
          Reason::EnvdHookMissing, sandbox["lifecycle"]["postStart"],
          "no postStart hook or command runs envd-run.sh, so envd never starts",
          cat("set lifecycle.postStart.exec.command to [bash, ", folder ? folder->path : "/mnt/envd", "/envd-run.sh]"));
    } else if (lacks_envd_dir(sandbox) &&
               (contains(start->path, "ENVD_DIR") || std::ranges::any_of(sidecars_, has_kruise_image))) {
      not_shared(sandbox["env"], "the hook needs ENVD_DIR, which this container lacks",
                 "set it to the mountPath of envd's volume");
    }
    if (folder) check_folder(sandbox, *folder);
    if (start && start->path.starts_with('/') && !contains(start->path, "$")) {
      const Folder script{start->field, normal_path(start->path)};
      if (!folder || script.path != folder->path) check_folder(sandbox, script);
    }
  }

  void check_folder(const DocumentField& sandbox, const Folder& folder) {
    const auto place = mounted_path(pod_, sandbox, folder.path);
    const auto is_here = [&](const MountedPath& one) {
      return one.volume_name() == place->volume_name() && one.path == place->path;
    };
    if (place && is_node_folder(*place)) {
      check_node_mount(*place);
    } else if (sidecars_.empty()) {
      check_without_sidecar(folder, place);
    } else if (filled_.empty()) {
      // Where the sidecar writes is unknown, or has its own finding.
      if (!place) not_shared(folder.field, cat(folder.path, " is on no volume"), "mount the sidecar's volume there");
    } else if (!place || std::ranges::none_of(filled_, is_here)) {
      const auto told = [](const MountedPath& one) { return cat(one.path, " of the volume ", one.volume_name()); };
      not_shared(folder.field,
                 cat(folder.path, " is ", place ? told(*place) : "on no volume", ", but container ",
                     filled_.front().mount.container, " puts envd in ", told(filled_.front())),
                 "give both the same mount and ENVD_DIR, and run envd-run.sh from there");
    }
  }

  void check_node_mount(const MountedPath& place) {
    if (place.root == node_release) {
      not_shared(place.mount, cat(node_release, " is replaced by an upgrade, and the mount would not follow"),
                 cat("mount ", envd::node_folder, " itself"));
    }
    if (!place.mount["readOnly"].is_true()) {
      not_shared(place.mount["readOnly"], "this sandbox could replace envd for every sandbox on its node",
                 "set readOnly: true");
    }
  }

  void check_without_sidecar(const Folder& folder, const std::optional<MountedPath>& place) {
    const std::string remedy =
        cat("mount the hostPath ", envd::node_folder, " there, read-only, or add envd's sidecar");
    if (place && is_prepared(*place)) return;
    if (!place && has_node_volume_) {
      not_shared(folder.field, cat(folder.path, " is on no volume"), remedy);
    } else if (place && !is_declared(*place)) {
      not_shared(folder.field,
                 cat(folder.path, " is on \"", place->volume_name(), "\", and the pod has no such volume"), remedy);
    } else if (place && place->on_node()) {
      not_shared(folder.field, cat(folder.path, " is the node's ", place->path, ", where envd is not staged"), remedy);
    } else if (place && is_empty_at_first(place->volume)) {
      not_shared(folder.field, cat(folder.path, " is on the volume ", place->volume_name(), ", which nothing fills"),
                 remedy);
    } else {
      remarks_.warning(Reason::EnvdFolderNotShared, folder.field,
                       cat("nothing in the pod puts envd in ", folder.path, ", so its ", place ? "volume" : "image",
                           " must have it"),
                       cat("otherwise ", remedy));
    }
  }

  /// A volume with only a name is an emptyDir.
  static bool is_empty_at_first(const DocumentField& volume) {
    return volume.present() && std::ranges::all_of(volume.members(), [](const DocumentField& member) {
             return is_among(lower(member.key()), {"name", "emptydir"});
           });
  }

  /// An init container with a command of its own may copy envd there.
  [[nodiscard]] bool is_prepared(const MountedPath& place) const {
    return is_declared(place) && std::ranges::any_of(workload_.init_containers(), [&](const DocumentField& container) {
             const DocumentField mount = container["volumeMounts"].named(place.volume_name());
             return mount.present() && !mount["readOnly"].is_true();
           });
  }

  const Workload& workload_;
  DocumentField pod_;
  std::vector<DocumentField> containers_;
  Remarks& remarks_;
  std::vector<DocumentField> sidecars_;
  std::vector<MountedPath> filled_;  ///< Where the sidecars put envd.
  bool sidecars_are_init_ = false;   ///< There are some, and they are init containers.
  bool has_node_volume_ = false;
};

}  // namespace

void lint_envd(const Workload& workload, const std::vector<Workload>& all, Remarks& remarks) {
  // Kruise then adds its sidecar, the volume, ENVD_DIR and the hook to the pod.
  const auto has_it_injected = [&](const Workload& set) { return names_agent_runtime(set) && set.refers_to(workload); };
  if (workload.containers().empty() || names_agent_runtime(workload)) return;
  if (workload.is("SandboxTemplate") && std::ranges::any_of(all, has_it_injected)) return;

  EnvdPod pod(workload, remarks);
  if (pod.uses_envd()) pod.check_install();
  // Only a set's sandboxes are claimed. Kruise does not read the annotation, but it shows what its author expects.
  const bool claimed = workload.is("SandboxSet") || workload.is("SandboxTemplate");
  const DocumentField wish = workload.object["metadata"]["annotations"]["e2b.agents.kruise.io/should-init-envd"];
  if (claimed && (pod.uses_envd() || wish.is_true())) pod.check_init_name();
}

}  // namespace nodesmith
