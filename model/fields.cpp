#include "model/fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace headroom {
namespace {

constexpr auto kPodFields = std::to_array<FieldClasses>({
    {"PodSpec", "",
     "activeDeadlineSeconds affinity containers hostNetwork hostUsers initContainers nodeName nodeSelector os overhead "
     "preemptionPolicy priority priorityClassName resources runtimeClassName schedulerName schedulingGates tolerations "
     "topologySpreadConstraints volumes",
     "automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks ephemeralContainers evictionResponders "
     "hostAliases hostIPC hostPID hostname hostnameOverride imagePullSecrets readinessGates "
     "restartPolicy securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace "
     "subdomain "
     "terminationGracePeriodSeconds",
     "resourceClaims schedulingGroup workloadRef"},
    {"Container", "", "name ports resources restartPolicy restartPolicyRules volumeMounts",
     "args command env envFrom image imagePullPolicy lifecycle livenessProbe readinessProbe resizePolicy "
     "securityContext startupProbe stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices "
     "workingDir"},
    {"VolumeMount", "", "bindMountOptions",
     "mountPath mountPropagation name readOnly recursiveReadOnly subPath subPathExpr"},
    {"ContainerPort", "", "containerPort hostIP hostPort protocol", "name"},
    {"ContainerRestartRule", "", "action", "exitCodes"},
    {"ResourceRequirements", "", "limits requests", "claims"},  // a claim must be among the pod's resourceClaims
    {"PodOS", "", "name"},
    {"PodSchedulingGate", "", "name"},
    {"Toleration", "", "effect key operator value", "tolerationSeconds"},
    {"Volume", "volumes", "emptyDir ephemeral name persistentVolumeClaim",
     "azureFile cephfs configMap csi downwardAPI fc flexVolume flocker gitRepo glusterfs hostPath image nfs "
     "photonPersistentDisk projected quobyte scaleIO secret storageos",
     "awsElasticBlockStore azureDisk cinder gcePersistentDisk iscsi portworxVolume rbd vsphereVolume"},
    {"EmptyDirVolumeSource", "", "medium sizeLimit", "mode"},
    {"PersistentVolumeClaimVolumeSource", "", "claimName", "readOnly"},
    {"EphemeralVolumeSource", "", "volumeClaimTemplate"},
    {"PersistentVolumeClaimTemplate", "", "spec", "metadata"},
    {"PersistentVolumeClaimSpec", "", "storageClassName",
     "accessModes dataSource dataSourceRef resources selector volumeAttributesClassName volumeMode volumeName"},
    {"Affinity", "", "nodeAffinity podAffinity podAntiAffinity"},
    {"NodeAffinity", "", "requiredDuringSchedulingIgnoredDuringExecution",
     "preferredDuringSchedulingIgnoredDuringExecution"},
    {"NodeSelector", "", "nodeSelectorTerms"},
    {"NodeSelectorTerm", "", "matchExpressions matchFields"},
    {"NodeSelectorRequirement", "", "key operator values"},
    {"PodAffinity", "", "requiredDuringSchedulingIgnoredDuringExecution",
     "preferredDuringSchedulingIgnoredDuringExecution"},
    {"PodAntiAffinity", "", "requiredDuringSchedulingIgnoredDuringExecution",
     "preferredDuringSchedulingIgnoredDuringExecution"},
    {"PodAffinityTerm", "", "labelSelector matchLabelKeys mismatchLabelKeys namespaceSelector namespaces topologyKey"},
    {"LabelSelector", "", "matchExpressions matchLabels"},
    {"LabelSelectorRequirement", "", "key operator values"},
    {"TopologySpreadConstraint", "",
     "labelSelector matchLabelKeys maxSkew minDomains nodeAffinityPolicy nodeTaintsPolicy topologyKey "
     "whenUnsatisfiable"},
});

// The fields of this table are also those that a VM's manifest may have.
constexpr auto kVmFields = std::to_array<FieldClasses>({
    {"VirtualMachineInstanceSpec", "",
     "affinity architecture domain evictionStrategy livenessProbe networks nodeSelector priorityClassName "
     "readinessProbe resourceClaims schedulerName tolerations topologySpreadConstraints volumes",
     "accessCredentials dnsConfig dnsPolicy hostname serviceAccountName startStrategy subdomain "
     "terminationGracePeriodSeconds",
     "utilityVolumes"},
    {"DomainSpec", "domain", "cpu devices features firmware ioThreads launchSecurity machine memory resources",
     "chassis clock ioThreadsPolicy rebootPolicy"},
    {"CPU", "domain.cpu", "cores dedicatedCpuPlacement features isolateEmulatorThread model realtime sockets threads",
     "maxSockets numa"},
    {"Devices", "domain.devices",
     "autoattachGraphicsDevice autoattachPodInterface autoattachSerialConsole autoattachVSOCK disks filesystems gpus "
     "hostDevices interfaces logSerialConsole tpm",
     "autoattachInputDevice autoattachMemBalloon blockMultiQueue clientPassthrough disableHotplug downwardMetrics "
     "inputs networkInterfaceMultiqueue panicDevices rng sound useVirtioTransitional video watchdog"},
    {"Memory", "domain.memory", "guest hugepages reservedOverhead", "maxGuest"},
    {"ResourceRequirements", "domain.resources", "limits overcommitGuestOverhead requests"},
});

// Likewise.
constexpr auto kProfileFields = std::to_array<FieldClasses>({
    {"PerformanceProfileSpec", "", "additionalKernelArgs cpu hugepages numa workloadHints",
     "globallyDisableIrqLoadBalancing hardwareTuning kernelPageSize machineConfigLabel machineConfigPoolSelector net "
     "nodeSelector realTimeKernel"},
    {"CPU", "cpu", "offlined ovsDpdk reserved shared", "balanceIsolated isolated"},
    {"HugePages", "hugepages", "defaultHugepagesSize pages"},
    {"NUMA", "numa", "topologyPolicy"},
});

bool is_set(const google::protobuf::Message& holder, std::string_view path) {
  const auto [name, rest] = split_once(path, '.');
  const google::protobuf::Reflection& reflection = *holder.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(holder, &fields);
  const auto field = std::ranges::find(fields, name, &google::protobuf::FieldDescriptor::json_name);
  if (field == fields.end() || rest.empty()) return field != fields.end();
  if (!(*field)->is_repeated()) return is_set(reflection.GetMessage(holder, *field), rest);
  for (int index = 0; index < reflection.FieldSize(holder, *field); ++index) {
    if (is_set(reflection.GetRepeatedMessage(holder, *field, index), rest)) return true;
  }
  return false;
}

}  // namespace

bool FieldClasses::has(std::string_view field) const {
  return std::ranges::any_of(std::array{modelled, no_effect, not_modelled}, [&](std::string_view names) {
    return std::ranges::count(split_whitespace(names), field) > 0;
  });
}

std::span<const FieldClasses> pod_fields() { return kPodFields; }
std::span<const FieldClasses> vm_fields() { return kVmFields; }
std::span<const FieldClasses> profile_fields() { return kProfileFields; }

std::vector<std::string> fields_not_modelled(const google::protobuf::Message& spec,
                                             std::span<const FieldClasses> table) {
  std::vector<std::string> found;
  for (const FieldClasses& row : table) {
    for (const std::string_view field : split_whitespace(row.not_modelled)) {
      const std::string path = fmt::format("{}{}{}", row.path, row.path.empty() ? "" : ".", field);
      if (is_set(spec, path)) found.push_back(path);
    }
  }
  return found;
}

}  // namespace headroom
