#include "kubelet/keys.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace headroom {
namespace {

using enum KubeletKey::Type;
using enum KubeletKey::Bearing;

constexpr std::string_view kNotNegative = "0..";
constexpr std::string_view kPort = "0..65535";

constexpr auto kKubeletKeys = std::to_array<KubeletKey>({
    // Resources, and their managers.
    {"maxPods", kWhole, kModelled, kNotNegative},
    {"podsPerCore", kWhole, kModelled, kNotNegative},
    {"kubeReserved", kTextMap, kModelled},
    {"systemReserved", kTextMap, kModelled},
    {"reservedSystemCPUs", kText, kModelled},
    {"reservedMemory", kObjects, kModelled},
    {"enforceNodeAllocatable", kTexts, kModelled},
    {"cpuManagerPolicy", kText, kModelled},
    {"cpuManagerPolicyOptions", kTextMap, kModelled},
    {"cpuManagerReconcilePeriod", kDuration, kModelled},
    {"memoryManagerPolicy", kText, kModelled},
    {"topologyManagerPolicy", kText, kModelled},
    {"topologyManagerScope", kText, kModelled},
    {"topologyManagerPolicyOptions", kTextMap, kModelled},
    {"localStorageCapacityIsolation", kSwitch, kModelled},
    {"featureGates", kSwitchMap, kModelled},
    {"cpuCFSQuota", kSwitch, kNoEffect},
    {"cpuCFSQuotaPeriod", kDuration, kNoEffect, "0.001..1", R"("100ms")", 0, "CustomCPUCFSQuotaPeriod"},
    {"memoryThrottlingFactor", kNumber, kNoEffect, "0..1"},
    {"singleProcessOOMKill", kSwitch, kNoEffect, "", "", 32},
    {"oomScoreAdj", kWhole, kNoEffect, "-1000..1000"},
    {"maxOpenFiles", kLong, kUnjudged, kNotNegative, "1000000"},
    {"podPidsLimit", kLong, kUnjudged, "", "-1"},
    {"qosReserved", kTextMap, kUnjudged},
    {"failSwapOn", kSwitch, kUnjudged, "", "true"},
    {"memorySwap", kObject, kUnjudged, "swapBehavior"},
    {"userNamespaces", kObject, kUnjudged, "idsPerPod", "", 33},

    // Eviction, images and logs.
    {"evictionHard", kTextMap, kModelled},
    {"evictionSoft", kTextMap, kModelled},
    {"evictionSoftGracePeriod", kTextMap, kModelled},
    {"evictionMinimumReclaim", kTextMap, kModelled},
    {"mergeDefaultEvictionSettings", kSwitch, kModelled, "", "", 33},
    {"evictionPressureTransitionPeriod", kDuration, kNoEffect},
    {"evictionMaxPodGracePeriod", kWhole, kNoEffect},
    {"kernelMemcgNotification", kSwitch, kNoEffect},
    {"imageMinimumGCAge", kDuration, kModelled},
    {"imageMaximumGCAge", kDuration, kNoEffect, kNotNegative, R"("0s")", 29, "ImageMaximumGCAge"},
    {"imageGCHighThresholdPercent", kWhole, kModelled, "0..100"},
    {"imageGCLowThresholdPercent", kWhole, kModelled, "0..100"},
    {"serializeImagePulls", kSwitch, kNoEffect},
    {"maxParallelImagePulls", kWhole, kNoEffect, "1.."},
    {"registryPullQPS", kWhole, kNoEffect, kNotNegative},
    {"registryBurst", kWhole, kNoEffect, kNotNegative},
    {"imagePullCredentialsVerificationPolicy", kText, kUnjudged,
     "NeverVerify NeverVerifyPreloadedImages NeverVerifyAllowlistedImages AlwaysVerify", "", 33,
     "KubeletEnsureSecretPulledImages"},
    {"preloadedImagesVerificationAllowlist", kTexts, kUnjudged, "", "", 33, "KubeletEnsureSecretPulledImages"},
    {"containerLogMaxSize", kText, kModelled},
    {"containerLogMaxFiles", kWhole, kModelled, "2.."},
    {"containerLogMaxWorkers", kWhole, kNoEffect, "1..", "", 30},
    {"containerLogMonitorInterval", kDuration, kNoEffect, "3..", "", 30},
    {"podLogsDir", kText, kUnjudged, "", R"("/var/log/pods")", 30},
    {"volumeStatsAggPeriod", kDuration, kNoEffect},

    // Pods' lives.
    {"syncFrequency", kDuration, kNoEffect, kNotNegative},
    {"fileCheckFrequency", kDuration, kNoEffect, kNotNegative},
    {"httpCheckFrequency", kDuration, kNoEffect},
    {"runtimeRequestTimeout", kDuration, kNoEffect, kNotNegative},
    {"streamingConnectionIdleTimeout", kDuration, kNoEffect},
    {"configMapAndSecretChangeDetectionStrategy", kText, kNoEffect, "Get Cache Watch"},
    {"crashLoopBackOff", kObject, kNoEffect, "maxContainerRestartPeriod", "", 32, "KubeletCrashLoopBackOffMax"},
    {"shutdownGracePeriod", kDuration, kNoEffect, "1..", R"("0s")", 0, "GracefulNodeShutdown"},
    {"shutdownGracePeriodCriticalPods", kDuration, kNoEffect, "1..", R"("0s")", 0, "GracefulNodeShutdown"},
    {"shutdownGracePeriodByPodPriority", kObjects, kNoEffect, "", "", 0, "GracefulNodeShutdownBasedOnPodPriority"},
    {"staticPodPath", kText, kUnjudged},
    {"staticPodURL", kText, kSecret},
    {"staticPodURLHeader", kObject, kSecret},
    {"allowedUnsafeSysctls", kTexts, kUnjudged},
    {"seccompDefault", kSwitch, kUnjudged, "", "false"},
    {"runOnce", kSwitch, kUnjudged, "", "false"},

    // The host and the runtime.
    {"cgroupDriver", kText, kUnjudged, "", R"("cgroupfs")"},
    {"cgroupRoot", kText, kUnjudged},
    {"cgroupsPerQOS", kSwitch, kModelled},
    {"kubeletCgroups", kText, kUnjudged},
    {"systemCgroups", kText, kUnjudged},
    {"systemReservedCgroup", kText, kUnjudged},
    {"kubeReservedCgroup", kText, kUnjudged},
    {"failCgroupV1", kSwitch, kNoEffect, "", "", 31},  // Headroom runs only on cgroup v2
    {"protectKernelDefaults", kSwitch, kUnjudged, "", "false"},
    {"containerRuntimeEndpoint", kText, kUnjudged, "", R"("unix:///run/containerd/containerd.sock")"},
    {"imageServiceEndpoint", kText, kUnjudged},
    {"volumePluginDir", kText, kUnjudged, "", R"("/usr/libexec/kubernetes/kubelet-plugins/volume/exec/")"},
    {"enableControllerAttachDetach", kSwitch, kUnjudged, "", "true"},

    // The network.
    {"clusterDomain", kText, kUnjudged},
    {"clusterDNS", kTexts, kUnjudged},
    {"resolvConf", kText, kUnjudged, "", R"("/etc/resolv.conf")"},
    {"podCIDR", kText, kNoEffect},
    {"hairpinMode", kText, kNoEffect, "promiscuous-bridge hairpin-veth none"},
    {"makeIPTablesUtilChains", kSwitch, kNoEffect},
    {"iptablesMasqueradeBit", kWhole, kNoEffect},
    {"iptablesDropBit", kWhole, kNoEffect},

    // The kubelet's own server.
    {"enableServer", kSwitch, kUnjudged, "", "true"},
    {"address", kText, kUnjudged, "", R"("0.0.0.0")"},
    {"port", kWhole, kUnjudged, kPort, "10250"},
    {"readOnlyPort", kWhole, kUnjudged, kPort},
    {"healthzPort", kWhole, kNoEffect, kPort},
    {"healthzBindAddress", kText, kNoEffect},
    {"tlsCertFile", kText, kUnjudged},
    {"tlsPrivateKeyFile", kText, kUnjudged},
    {"tlsCipherSuites", kTexts, kUnjudged},
    {"tlsMinVersion", kText, kNoEffect, "VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13"},
    {"rotateCertificates", kSwitch, kUnjudged, "", "false"},
    {"serverTLSBootstrap", kSwitch, kUnjudged, "", "false", 0, "RotateKubeletServerCertificate"},
    {"authentication", kObject, kUnjudged, "x509 webhook anonymous"},
    {"authorization", kObject, kUnjudged, "mode webhook"},
    {"enableDebuggingHandlers", kSwitch, kNoEffect},
    {"enableContentionProfiling", kSwitch, kNoEffect},
    {"enableProfilingHandler", kSwitch, kNoEffect},
    {"enableDebugFlagsHandler", kSwitch, kNoEffect},
    {"enableSystemLogHandler", kSwitch, kNoEffect},
    {"enableSystemLogQuery", kSwitch, kNoEffect, "", "false", 0, "NodeLogQuery"},
    {"showHiddenMetricsForVersion", kText, kNoEffect},
    {"logging", kObject, kUnjudged, "format flushFrequency verbosity vmodule options"},
    {"tracing", kObject, kSecret, "endpoint samplingRatePerMillion"},

    // The kubelet's Node, and the API server.
    {"registerNode", kSwitch, kUnjudged, "", "true"},
    {"registerWithTaints", kObjects, kUnjudged},
    {"providerID", kText, kUnjudged},
    {"nodeStatusUpdateFrequency", kDuration, kNoEffect, kNotNegative},
    {"nodeStatusReportFrequency", kDuration, kNoEffect},
    {"nodeLeaseDurationSeconds", kWhole, kUnjudged, "1..", "40"},
    {"nodeStatusMaxImages", kWhole, kNoEffect, "-1.."},
    {"contentType", kText, kUnjudged, "", R"("application/vnd.kubernetes.protobuf")"},
    {"kubeAPIQPS", kWhole, kNoEffect, kNotNegative},
    {"kubeAPIBurst", kWhole, kNoEffect, kNotNegative},
    {"eventRecordQPS", kWhole, kNoEffect, kNotNegative},
    {"eventBurst", kWhole, kNoEffect, kNotNegative},
});

constexpr int kOld = 1;
constexpr bool kJudged = true;

constexpr auto kFeatureGates = std::to_array<FeatureGate>({
    {"AllAlpha", kOld, 0, 0, 0, kJudged},
    {"AllBeta", kOld, 0, 0, 0, kJudged},
    {"CPUManagerPolicyAlphaOptions", kOld, 0, 0, 0, kJudged},
    {"CPUManagerPolicyBetaOptions", kOld, kOld, 0, 0, kJudged},
    {"TopologyManagerPolicyAlphaOptions", kOld, 0, 0, 0, kJudged},
    {"TopologyManagerPolicyBetaOptions", kOld, kOld, 0, 0, kJudged},
    {"CustomCPUCFSQuotaPeriod", kOld, 0, 0, 0, kJudged},
    {"GracefulNodeShutdown", kOld, kOld},
    {"GracefulNodeShutdownBasedOnPodPriority", kOld, kOld, 0, 0, kJudged},
    {"RotateKubeletServerCertificate", kOld, kOld, 0, 0, kJudged},
    {"NodeLogQuery", kOld, 36, 0, 0, kJudged},
    {"ImageMaximumGCAge", 29, 30, 35, 0, kJudged},
    {"KubeletCrashLoopBackOffMax", 32, 35, 0, 0, kJudged},
    {"KubeletEnsureSecretPulledImages", 33, 35},
    {"KubeletPSI", 33, 34, 0, 0, kJudged},
    {"KubeletPodResourcesGet", kOld, 34, 0, 0, kJudged},
    {"PodLevelResources", 32, 34, 0, 0, kJudged},
    {"PodLevelResourceManagers", 36, 0, 0, 0, kJudged},
    {"HugepageAwareEviction", 37, 37, 0, 0, kJudged},
    {"MemoryQoS", kOld},
    {"QOSReserved", kOld},
    {"EventedPLEG", kOld},
    {"KubeletInUserNamespace", kOld},
    {"KubeletSeparateDiskGC", 29, 31},
    {"ImageVolume", 31, 35},
    {"InPlacePodVerticalScaling", kOld, 33, 35},
    {"DynamicResourceAllocation", kOld, 34, 35},
    {"UserNamespacesSupport", kOld, 33},
    {"TopologyManagerPolicyOptions", kOld, kOld},

    // Locked on.
    {"CPUManagerPolicyOptions", kOld, kOld, 33},
    {"MemoryManager", kOld, kOld, 32},
    {"NodeSwap", kOld, 30, 34},
    {"SidecarContainers", kOld, 29, 33},
    {"SizeMemoryBackedVolumes", kOld, kOld, 32},
    {"KubeletTracing", kOld, kOld, 34},
    {"KubeletCgroupDriverFromCRI", kOld, 31, 34},

    // Removed, and still in many a file.
    {"AppArmor", kOld, kOld, 31, 33},
    {"CPUManager", kOld, kOld, 26, 33},
    {"CSIMigration", kOld, kOld, 25, 27},
    {"CSIMigrationAWS", kOld, kOld, 25, 27},
    {"CSIMigrationGCE", kOld, kOld, 25, 28},
    {"DevicePlugins", kOld, kOld, 26, 28},
    {"DownwardAPIHugePages", kOld, kOld, 27, 29},
    {"DynamicKubeletConfig", kOld, 0, 0, 26},
    {"EphemeralContainers", kOld, kOld, 25, 27},
    {"ExpandedDNSConfig", kOld, kOld, 28, 30},
    {"GRPCContainerProbe", kOld, kOld, 27, 29},
    {"IPv6DualStack", kOld, kOld, 23, 25},
    {"KubeletCredentialProviders", kOld, kOld, 26, 28},
    {"KubeletPodResources", kOld, kOld, 28, 30},
    {"KubeletPodResourcesGetAllocatable", kOld, kOld, 28, 30},
    {"LocalStorageCapacityIsolation", kOld, kOld, 25, 27},
    {"PodHostIPs", 28, 29, 30, 32},
    {"PodOverhead", kOld, kOld, 24, 26},
    {"PodSecurity", kOld, kOld, 25, 28},
    {"SeccompDefault", kOld, kOld, 27, 29},
    {"TopologyManager", kOld, kOld, 27, 29},
    {"TTLAfterFinished", kOld, kOld, 23, 25},
});

template <class Rows>
std::string_view likely_name(std::string_view name, const Rows& rows) {
  std::vector<std::string_view> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.push_back(row.name);
  return likely_spelling(name, names);
}

}  // namespace

std::span<const KubeletKey> kubelet_keys() { return kKubeletKeys; }

const KubeletKey* find_kubelet_key(std::string_view name, int minor) {
  const auto* key = std::ranges::find(kKubeletKeys, name, &KubeletKey::name);
  return key != kKubeletKeys.end() && key->since <= minor ? key : nullptr;
}

std::string_view likely_kubelet_key(std::string_view name) {
  return lower(name) == "reservedcpus" ? "reservedSystemCPUs" : likely_name(name, kKubeletKeys);
}

const FeatureGate* find_feature_gate(std::string_view name) {
  const auto* gate = std::ranges::find(kFeatureGates, name, &FeatureGate::name);
  return gate != kFeatureGates.end() ? gate : nullptr;
}

std::string_view likely_feature_gate(std::string_view name) { return likely_name(name, kFeatureGates); }

}  // namespace headroom
