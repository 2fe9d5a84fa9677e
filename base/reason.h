// Reason codes: the stable names of errors and warnings, the same in the terminal, in JSON and in the journal.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// X(name, exit code when it ends a command, meaning). Exit code 0 marks a reason that is only ever a warning.
// Names are public: add to them, never rename.
// clang-format off
#define NODESMITH_REASONS(X) \
  X(Usage, 2, "The command line is wrong.") \
  X(InputUnreadable, 2, "A file or folder given with -f cannot be read.") \
  X(InvalidSyntax, 2, "A document is not valid YAML or JSON, or is past a size limit.") \
  X(NoDocuments, 2, "The input holds no NodeProfile, KubeletConfig, ContainerdConfig or script.") \
  X(UnknownKind, 2, "A document's kind or apiVersion is misspelt. As a warning: it is someone else's and is skipped.") \
  X(UnknownField, 2, "A document has a field that does not exist.") \
  X(DuplicateField, 2, "A key, a field or a document is given twice.") \
  X(MissingField, 2, "A required field is absent.") \
  X(InvalidValue, 2, "A field has the wrong type or an impossible value.") \
  X(ReferenceNotFound, 2, "A referenced document, Secret, ConfigMap or key is not in the input.") \
  X(ExpressionFailed, 1, "An expression's command failed or timed out. A warning unless onFailure is Fail.") \
  X(ExpressionEmpty, 1, "An expression's command printed nothing. A warning unless onFailure is Fail.") \
  X(ExpressionUnusable, 1, "What an expression printed cannot stand in its field.") \
  X(NotANode, 1, "The target is not a folder, or PID 1 is not a node's systemd.") \
  X(UnsupportedDistribution, 1, "This kind of node would not keep the setting, or no pod would get it.") \
  X(NodeFileInvalid, 1, "A file on the node does not parse, or is not a regular file.") \
  X(UnsafeLink, 1, "A path leads through a symbolic link that an unprivileged user could have made.") \
  X(UnknownConfigVersion, 1, "config.toml has a version that nodesmith or the node's containerd does not know.") \
  X(ConfigVersionMismatch, 1, "Settings are spelt for another config version than the file's.") \
  X(CannotSplice, 1, "A key cannot be set without disturbing the rest of the file.") \
  X(SettingOverridden, 1, "A declared setting would not be in effect, or is not: something overrides it, or nothing reads it.") \
  X(ShadowedByImport, 1, "A file that config.toml imports would override the setting.") \
  X(InlineMirrors, 1, "config.toml has registry settings that cannot stand beside hosts.toml files.") \
  X(CriDisabled, 1, "config.toml turns the CRI plugin off.") \
  X(UnitMasked, 1, "The unit is masked.") \
  X(UnitMismatch, 1, "The kubelet runs in another unit than the one that the document names.") \
  X(ShadowedByDropIn, 1, "A drop-in that sorts after ours would override the setting.") \
  X(UnknownUnit, 1, "A unit that is to be enabled or restarted has no file on the node.") \
  X(UnknownAccount, 1, "A user or group does not exist on the node.") \
  X(OwnerConflict, 1, "Two owners want different things for one file or key.") \
  X(UnknownOwner, 1, "The ledger has no such owner.") \
  X(NoEarlierRevision, 1, "There is no revision to roll back to.") \
  X(LedgerDamaged, 1, "The ledger or the undo log cannot be read.") \
  X(LedgerTooNew, 1, "A later release wrote the ledger or the undo log.") \
  X(NodeLocked, 1, "Another change holds the node's lock.") \
  X(ContainerdConfigInvalid, 1, "Preflight: containerd rejects the new config, or would start without CRI.") \
  X(KubeletConfigInvalid, 1, "Preflight: the kubelet cannot load the new config.") \
  X(KubeletFlagInvalid, 1, "Preflight: the node's kubelet rejects a flag.") \
  X(SettingsConflict, 1, "Preflight: settings that cannot stand together would keep the kubelet from starting, now or after a boot.") \
  X(SettingDropped, 1, "The node would lose its cluster DNS, its static pods or a registry's folder, and no document says so.") \
  X(NoSuchCpu, 1, "Preflight: a reserved CPU does not exist.") \
  X(EvictionUnreachable, 1, "Preflight: the node can never meet an eviction threshold.") \
  X(CgroupDriverMismatch, 1, "Preflight: the kubelet and containerd would use different cgroup drivers.") \
  X(MissingBinary, 1, "Preflight: a program that a unit or a runtime names is not on the node.") \
  X(LowDiskSpace, 1, "Preflight: a file system has too little room for the change.") \
  X(ReadOnly, 1, "A path is on a file system that cannot be written.") \
  X(NodeNameChange, 1, "Preflight: the kubelet would register under another name.") \
  X(DrainRequired, 1, "Preflight: the change disturbs running pods, so the node must be drained first.") \
  X(HandlerInUse, 1, "Preflight: a pod still runs on a runtime handler that would be removed.") \
  X(RequirementFailed, 1, "The node lacks something that one of the profile's runtimes needs.") \
  X(GuardUnavailable, 1, "nodesmith-guard cannot be found, installed or started.") \
  X(IoError, 1, "A system call failed.") \
  X(DiskFull, 1, "A write failed for lack of space.") \
  X(ChangedMeanwhile, 1, "Someone else is writing a file, or changed it between the plan and the write.") \
  X(ArtifactUnavailable, 1, "An artifact cannot be downloaded, or is not at its path on the node.") \
  X(DigestMismatch, 1, "An artifact does not have the sha256 that the document gives.") \
  X(ArchiveInvalid, 1, "An archive is damaged, is no tar, or has an entry or a link that leaves its folder.") \
  X(ArtifactTooLarge, 1, "An artifact, or what it unpacks to, is past its size limit.") \
  X(WrongArchitecture, 1, "No artifact is for the node's architecture, or its programs are for another.") \
  X(ScriptFailed, 1, "A script is missing, exited with an error or timed out, or its check fails afterwards.") \
  X(PackageFailed, 1, "A package cannot be installed, or the node has no known package manager.") \
  X(ModuleFailed, 1, "A kernel module does not exist or does not load.") \
  X(SysctlFailed, 1, "A sysctl does not exist, or the kernel does not take its value.") \
  X(SysfsFailed, 1, "A file under /sys does not exist, or the kernel does not take its value.") \
  X(TrustStoreFailed, 1, "The node has no known trust store, or its rebuild fails or leaves a certificate out.") \
  X(NoTrialBoot, 1, "The node's boot loader cannot boot an entry once, so new kernel arguments would have no way back.") \
  X(BootFailed, 1, "The boot that tried new kernel arguments failed, and the node has booted its old entry.") \
  X(VersionUnfit, 1, "A new kubelet, containerd or runc does not run, is not the one that started, or does not fit the API server.") \
  X(ImageFailed, 1, "An image cannot be imported or pulled.") \
  X(SystemdError, 1, "The node's systemd cannot be reached or refused a request.") \
  X(RestartFailed, 1, "A unit did not start.") \
  X(CriUnhealthy, 1, "containerd does not serve CRI, or lacks a runtime handler.") \
  X(SandboxFailed, 1, "The node could start a pod's sandbox before the change, and cannot now.") \
  X(KubeletUnhealthy, 1, "The kubelet does not stay up.") \
  X(KubeletDisconnected, 1, "The API server answers, but the kubelet does not renew the node's Lease.") \
  X(ApiServerStopped, 1, "The API server that ran on this node before the change has ended, or does not answer.") \
  X(HealthCheckFailed, 1, "One of the profile's healthChecks fails.") \
  X(Interrupted, 1, "The process that made a change died, or the node lost power, before the commit.") \
  X(DeadlineExceeded, 1, "A step outlasted its deadline, and the guard ended the change. Or a wait has timed out.") \
  X(RevisionHeld, 1, "The revision failed or was rolled back here, so the agent does not try it again.") \
  X(NoCluster, 1, "There is no kubeconfig and no service account, or they cannot be used.") \
  X(ApiRefused, 1, "The API server refuses a request: it is not allowed, or not valid.") \
  X(ApiNotFound, 1, "The API server has no such object.") \
  X(ApiConflict, 1, "Someone else has changed the object meanwhile.") \
  X(RevisionTooLarge, 2, "A profile with all that it references does not fit in one Secret.") \
  X(DrainFailed, 1, "A node's pods were not gone within the drain's timeout.") \
  X(RolloutHalted, 1, "A node has failed, so no other gets the revision until a retry or an edit.") \
  X(NodeNotReady, 1, "A node that was Ready before its turn is not so afterwards.") \
  X(NodeVanished, 1, "A node was deleted while it tried an unproven revision.") \
  X(GateClosed, 1, "One of rollout.gates stopped holding once the canaries had the revision.") \
  X(RevisionPinned, 1, "The pool is pinned to another revision than that of its documents.") \
  X(SmokeFailed, 1, "A smoke pod did not succeed. A runtime's costs its ready label; a rollout's fails the revision.") \
  X(GpuInCube, 1, "Lint: a pod asks for a GPU and for the runtime class cube.") \
  X(TwoAllocators, 1, "Lint: a pod asks for both an nvidia.com resource and qGPU.") \
  X(QgpuShareIncomplete, 1, "Lint: a share of a card lacks its qgpu-memory or its qgpu-core, or is no valid share.") \
  X(QgpuCardWithMemory, 1, "Lint: a request for whole cards also gives qgpu-memory.") \
  X(GpuRequestUnequal, 1, "Lint: a GPU request differs from its limit, or has none.") \
  X(MisplacedPodField, 1, "Lint: a field of the pod stands outside template.spec.") \
  X(PlaceholderLeft, 1, "Lint: a value still has a sample's REPLACE_WITH_.") \
  X(EnvdInitUnrecognised, 1, "Lint: Kruise will not recognise the init container, so it never initialises envd.") \
  X(EnvdFolderNotShared, 1, "Lint: ENVD_DIR is not on a volume that brings envd to the sandbox.") \
  X(EnvdHookMissing, 1, "Lint: no postStart hook or command runs envd-run.sh.") \
  X(UndoFailed, 4, "A change failed, and the node could not be brought back to health.") \
  X(DropInOverridden, 0, "A setting of ours overrides one in someone else's drop-in.") \
  X(Regenerated, 0, "Another program writes a file anew, so what that reads is changed too.") \
  X(NotRead, 0, "A file or setting is in place, but the service will not use it.") \
  X(UnknownKubeletField, 0, "The kubelet will ignore a field of its config.") \
  X(Unverified, 0, "A setting is written, but the running program could not be asked whether it has it.") \
  X(Risky, 0, "A setting is valid, but has an effect that is rarely wanted.") \
  X(UnhealthyBefore, 0, "Something was unhealthy before the change, so it does not decide the outcome.") \
  X(ApiServerUnreachable, 0, "The API server does not answer. In a change, the kubelet is judged on the node alone.") \
  X(LeftInPlace, 0, "Something was not taken back: a package, a script's work, or what someone changed after us.") \
  X(Repaired, 0, "An agent has put drift right in the last 24 hours.") \
  X(Overwritten, 0, "A change has replaced what someone else wrote, and has kept a copy.") \
  X(RebootRequired, 0, "A script or a kernel argument needs a reboot, and the node has not had one since.") \
  X(Drift, 0, "Something that nodesmith manages has been changed by someone else.") \
  X(DriftConflict, 0, "Drift keeps coming back, and repairs have stopped.")
// clang-format on

namespace nodesmith {

enum class Reason : std::uint8_t {
#define NODESMITH_ENUMERATOR(name, exit_code, meaning) name,
  NODESMITH_REASONS(NODESMITH_ENUMERATOR)
#undef NODESMITH_ENUMERATOR
};

struct ReasonInfo {
  Reason reason;
  std::string_view name;
  int exit_code;
  std::string_view meaning;
};

std::span<const ReasonInfo> all_reasons();
const ReasonInfo& about(Reason reason);

/// The reason with this name. A name from a later release reads as `Interrupted`.
Reason reason_named(std::string_view name);

}  // namespace nodesmith
