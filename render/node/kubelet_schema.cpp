#include "render/node/kubelet_schema.h"

#include <array>

namespace nodesmith {
namespace {

using Type = KubeletField::Type;

/// KubeletConfiguration v1beta1 as of Kubernetes 1.36. "name@30" is a field that came in 1.30.
constexpr std::array<std::pair<Type, std::string_view>, 7> fields_by_type = {{
    {Type::Boolean,
     "cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler "
     "enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler "
     "enableSystemLogQuery@27 failCgroupV1@31 failSwapOn kernelMemcgNotification "
     "localStorageCapacityIsolation@25 makeIPTablesUtilChains mergeDefaultEvictionSettings@33 "
     "protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault serializeImagePulls "
     "serverTLSBootstrap singleProcessOOMKill@32"},
    {Type::Text,
     "address cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy "
     "containerLogMaxSize containerRuntimeEndpoint@27 contentType cpuManagerPolicy hairpinMode "
     "healthzBindAddress imagePullCredentialsVerificationPolicy@33 imageServiceEndpoint@27 kubeReservedCgroup "
     "kubeletCgroups memoryManagerPolicy memoryReservationPolicy@36 podCIDR podLogsDir@30 providerID "
     "reservedSystemCPUs resolvConf showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups "
     "systemReservedCgroup tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy "
     "topologyManagerScope volumePluginDir"},
    {Type::Interval,
     "containerLogMonitorInterval@30 cpuCFSQuotaPeriod cpuManagerReconcilePeriod "
     "evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency imageMaximumGCAge@29 "
     "imageMinimumGCAge nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout "
     "shutdownGracePeriod shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency "
     "volumeStatsAggPeriod"},
    {Type::Map,
     "authentication authorization crashLoopBackOff@32 featureGates logging memorySwap staticPodURLHeader "
     "tracing@25 userNamespaces@33"},
    {Type::Number,
     "containerLogMaxFiles containerLogMaxWorkers@30 eventBurst eventRecordQPS evictionMaxPodGracePeriod "
     "healthzPort imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit "
     "kubeAPIBurst kubeAPIQPS maxOpenFiles maxParallelImagePulls@27 maxPods memoryThrottlingFactor "
     "nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj podPidsLimit podsPerCore port readOnlyPort "
     "registryBurst registryPullQPS"},
    {Type::List,
     "allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist@33 "
     "registerWithTaints reservedMemory shutdownGracePeriodByPodPriority tlsCipherSuites tlsCurvePreferences@36"},
    {Type::TextMap,
     "cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod "
     "kubeReserved qosReserved systemReserved topologyManagerPolicyOptions@26"},
}};

void set_quoted(Yaml& value, bool quoted) {
  value.quoted = quoted || value.text.empty();
  for (auto& item : value.items) set_quoted(item, quoted);
}

}  // namespace

std::map<std::string, KubeletField> kubelet_fields() {
  std::map<std::string, KubeletField> known = {{"apiVersion", {Type::Text}}, {"kind", {Type::Text}}};
  for (const auto& [type, names] : fields_by_type) {
    for (const auto& entry : split(names, ' ')) {
      const Strings parts = split(entry, '@');
      known[parts.front()] = {type, {1, static_cast<int>(parse_integer(parts.back()).value_or(0))}};
    }
  }
  return known;
}

Yaml with_kubelet_types(Yaml config) {
  const auto known = kubelet_fields();
  const Strings lists_with_numbers = {"reservedMemory", "shutdownGracePeriodByPodPriority", "tlsCurvePreferences"};
  for (auto& value : config.items) {
    const auto field = known.find(value.key);
    const Type type = field == known.end() ? Type::Map : field->second.type;
    const bool plain = type == Type::Boolean || type == Type::Number || is_among(value.key, lists_with_numbers) ||
                       (type == Type::Map && value.key != "staticPodURLHeader");
    set_quoted(value, !plain);
  }
  return config;
}

}  // namespace nodesmith
