// The top-level fields of the kubelet's config: a wrong type is fatal to it, and an unknown name is ignored.
#include <algorithm>
#include <array>
#include <charconv>

#include "render/checks/checks.h"

namespace nodesmith {
namespace {

enum class Type : std::uint8_t { Boolean, Number, Duration, Text, List, TextMap, Map };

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
    {Type::Duration,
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

struct Known {
  Type type;
  Version since;
};

std::map<std::string, Known> known_fields() {
  std::map<std::string, Known> known = {{"apiVersion", {Type::Text}}, {"kind", {Type::Text}}};
  for (const auto& [type, names] : fields_by_type) {
    for (const auto& entry : split(names, ' ')) {
      const Strings parts = split(entry, '@');
      known[parts.front()] = {type, {1, static_cast<int>(parse_integer(parts.back()).value_or(0))}};
    }
  }
  return known;
}

bool is_number(const Yaml& value) {
  double number = 0;
  const std::string text = replace_all(value.text, "_", "");
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool decimal = error == std::errc() && end == text.data() + text.size();
  return !value.quoted && (decimal || text.starts_with("0x"));
}

bool is_boolean(const Yaml& value) { return !value.quoted && parse_yaml_boolean(value.text).has_value(); }

bool is_text(const Yaml& value) {
  return value.is_null() || (value.kind == Yaml::Kind::Scalar && !is_number(value) && !is_boolean(value));
}

/// What `value` should have been; empty if it is that.
std::string_view mismatch(const Yaml& value, Type type) {
  switch (type) {
    case Type::Boolean:
      return is_boolean(value) ? "" : "true or false, without quotes";
    case Type::Number:
      return is_number(value) ? "" : "a number, without quotes";
    case Type::Duration:
      return is_text(value) && (value.text == "0" || value.text.ends_with('s') || value.text.ends_with('m') ||
                                value.text.ends_with('h'))
                 ? ""
                 : "a duration with its unit, such as 30s";
    case Type::Text:
      return is_text(value) ? "" : "text, so in quotes if it looks like a number";
    case Type::List:
      return value.kind == Yaml::Kind::List ? "" : "a list";
    case Type::TextMap:
      return value.kind == Yaml::Kind::Map && std::ranges::all_of(value.items, is_text)
                 ? ""
                 : "a mapping of texts, with numbers in quotes";
    case Type::Map:
      return value.kind == Yaml::Kind::Map ? "" : "a mapping";
  }
  return "";
}

}  // namespace

Problems check_kubelet_fields(const KubeletSetup& kubelet, const Facts& facts) {
  const auto known = known_fields();
  Strings names;
  for (const auto& [name, field] : known) names.push_back(name);

  Problems problems;
  const auto add = [&](Reason reason, std::string message, std::string hint = {}) {
    problems.push_back({reason, kubelet.config_path, std::move(message), std::move(hint)});
  };
  for (const auto& config : kubelet.configs) {
    if (config["kind"].text != "KubeletConfiguration" ||
        !config["apiVersion"].text.starts_with("kubelet.config.k8s.io/")) {
      add(Reason::KubeletConfigInvalid,
          "it needs kind: KubeletConfiguration and apiVersion: kubelet.config.k8s.io/v1beta1");
    }
    for (const auto& value : config.items) {
      const auto field = known.find(value.key);
      if (field == known.end()) {
        add(Reason::UnknownKubeletField, cat("the kubelet ignores the unknown field ", value.key),
            value.key == "hostnameOverride" ? "it is a flag only: --hostname-override"
                                            : did_you_mean(value.key, names));
      } else if (facts.kubelet_version && facts.kubelet_version < field->second.since) {
        add(Reason::UnknownKubeletField, cat("kubelet ", facts.kubelet_version->text(), " ignores ", value.key,
                                             ", which came in ", field->second.since.text()));
      } else if (const auto wanted = mismatch(value, field->second.type); !value.is_null() && !wanted.empty()) {
        add(Reason::KubeletConfigInvalid, cat(value.key, " must be ", wanted));
      }
    }
  }
  return problems;
}

}  // namespace nodesmith
