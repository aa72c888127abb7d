// What holds for every finding: when it is published, and how it is silenced.
#include <set>

#include "analysis/findings/catalogue.h"
#include "model/names.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

constexpr const char* kHealthyNode = R"(
machine: {cpus: 8, threads: 2}
config: {cpuManagerPolicy: static, reservedSystemCPUs: '0,4'}
disk: {availableBytes: 60Gi}
pods: [{name: web, containers: [{requests: {cpu: 100m}, layer: 1Gi, cpuset: 7}]}]
snapshot: {cgroups: {runtimeCpus: 0}})";

struct Fault {
  std::string id;
  double settle_seconds;
  const char* given;
};

const std::vector<Fault>& every_fault() {
  static const std::vector<Fault> faults{
      {"PhantomCpuRequest", 15, "pods: [{containers: [{requests: {cpu: 200m}, cpuset: 0}]}]"},
      {"CpusetDrift", 15, "pods: [{containers: [{guaranteed: 1, assigned: 1, cpuset: 0-7}]}]"},
      {"ExclusiveCpuOnReserved", 15, "{partitioned: true, pods: [{containers: [{guaranteed: 2, assigned: 0-1}]}]}"},
      {"LeakedInitCpus", 15,
       "pods: [{initContainers: [{guaranteed: 1, assigned: 1}], containers: [{guaranteed: 1, assigned: 2}]}]"},
      {"StrandedSiblings", 0, "config: {reservedSystemCPUs: 0, cpuManagerPolicyOptions: {full-pcpus-only: true}}"},
      {"InheritedAffinity", 15, "pods: [{containers: [{cpuset: 0-7, threads: 0}]}]"},
      {"KubeletRestartUnsafe", 15, "snapshot: {checkpoint: {checksumMatches: false}}"},
      {"OverheadMismatch", 60, R"(
pods: [{overhead: {memory: 1Mi}, containers: [{}]}]
snapshot: {cgroups: {pods: [{uid: pod, children: [{id: app}, {id: sandbox, use: {workingSetBytes: 9Mi}}]}]}})"},
      {"AdmissionRunaway", 0, R"(
snapshot:
  pods:
    items: [&a {metadata: {creationTimestamp: 2023-11-14T22:13:20Z, ownerReferences: [{controller: true}]},
                status: {phase: Failed, reason: SMTAlignmentError}}, *a, *a])"},
      {"NoDiskThreshold", 0, "config: {evictionHard: {memory.available: 1Gi}}"},
      {"UnwatchedFilesystem", 0, R"(
snapshot:
  filesystems: [&a {role: NODEFS, device: sda, capacityBytes: 9, availableBytes: 9}, {<<: *a, role: IMAGEFS},
                {role: LOGS, device: sdc}])"},
      {"HiddenDiskUsage", 15, "pods: [{usage: {items: [{kind: DELETED, device: sda, bytes: 9Gi}]}}]"},
      {"StorageLimitForecast", 0, "pods: [{containers: [{limits: {ephemeral-storage: 1Gi}, layer: 2Gi}]}]"},
      {"LogsOutrunRotation", 60, "pods: [{containers: [{logs: 1Gi}]}]"},
      {"MemoryPressureForecast", 0, "snapshot: {gauges: [{signal: memory.available, capacity: 9Gi, available: 9Mi}]}"},
      {"PidPressureForecast", 0, "snapshot: {gauges: [{signal: pid.available, capacity: 1000, available: 9}]}"},
      {"MemoryLimitForecast", 15, R"(
pods: [{containers: [{limits: {memory: 100Mi}}], usage: {anonymousBytes: {app: 104000000}}}])"},
      {"OverheadChargedTwice", 0, R"(
minor: 37
pods: [{overhead: {memory: 1Gi}, containers: [{}], status: {allocatedResources: {memory: 1Gi}, resources: {}}}])"},
      {"NoMemoryThreshold", 0, "config: {evictionHard: {nodefs.available: 10%}}"},
      {"ReservationTooSmall", 0, R"(
minor: 34
pods: [{containers: [{requests: {memory: 60Gi}}]}]
snapshot:
  gauges: [{signal: memory.available, capacity: 64Gi, available: 50Gi}]
  host: {podsUnreclaimableBytes: 0})"},
      {"VolumeFullForecast", 0, R"(
pods: [{containers: [{}]}]
snapshot: {volumes: [{podUid: pod, name: data, filesystem: {capacityBytes: 9Gi, availableBytes: 1Mi}}]})"},
      {"KubeletDown", 60, "snapshot: {kubeletProcess: GONE, sources: [{name: podresources, state: FAILED}]}"},
      {"NodeCondition", 15, "snapshot: {node: {status: {conditions: [{type: NetworkUnavailable, status: True}]}}}"},
      {"UnknownKubeletSetting", 0, "snapshot: {kubelet: {unknownKeys: ['maxPod (did you mean maxPods?)']}}"},
      {"DiskPressureForecast", 0, "disk: {availableBytes: 12Gi}"},
  };
  return faults;
}

TEST_CASE("a healthy node stays silent") {
  Timeline timeline;
  for (int seconds = 0; seconds <= 600; seconds += 30) {
    CHECK(mismatch(timeline.at(seconds, {kHealthyNode}), "{findings: [], pendingFindings: []}") == "");
  }
}

TEST_CASE("every finding is pending until it has lasted, and starts over after a break") {
  // One reading cannot show these, so they have tests of their own.
  std::set<std::string_view> tried{"OomKilled", "ReservedCpusSaturated", "ExclusiveCpusDisturbed"};
  for (const Fault& fault : every_fault()) {
    INFO(fault.id);
    tried.insert(fault.id);
    const Scene faulty{kHealthyNode, fault.given};
    const std::string pending = "{findings: [], pendingFindings: [{id: " + fault.id + "}]}";
    Timeline timeline;
    if (fault.settle_seconds > 0) {
      CHECK(mismatch(timeline.at(0, faulty), pending) == "");
      CHECK(mismatch(timeline.at(fault.settle_seconds - 1, faulty), pending) == "");
    }
    CHECK(mismatch(timeline.at(fault.settle_seconds, faulty), "findings: [{id: " + fault.id + "}]") == "");
    CHECK(mismatch(timeline.at(100, {kHealthyNode}), "{findings: [], pendingFindings: []}") == "");
    if (fault.settle_seconds > 0) CHECK(mismatch(timeline.at(101, faulty), pending) == "");
  }
  for (const FindingKind& kind : finding_kinds()) {
    CHECK(tried.contains(kind.id));
    CHECK_FALSE(general_fix(kind.id).empty());
  }
}

TEST_CASE("every finding is raised by a single reading, and can be silenced by its id") {
  for (const Fault& fault : every_fault()) {
    const std::string listed = "[{id: " + fault.id + "}]";
    check_reports({kHealthyNode, fault.given}, {
                                                   {fault.id, "", "{silencedFindings: [], findings: " + listed + "}"},
                                                   {fault.id, "snapshot: {silences: " + listed + "}",
                                                    "{findings: [], silencedFindings: " + listed + "}"},
                                               });
  }
}

TEST_CASE("a silence names pods, and leaves the figures alone") {
  const char* silenced = "{findings: [], cpu: {phantomMillis: 200}}";
  const char* raised = "findings: [{id: PhantomCpuRequest}]";
  check_reports({kHealthyNode, every_fault().front().given},
                {
                    {"by name", "snapshot: {silences: [{pod: default/pod}]}", silenced},
                    {"by prefix", "snapshot: {silences: [{id: PhantomCpuRequest, pod: default/*}]}", silenced},
                    {"part of a name", "snapshot: {silences: [{pod: default/p}]}", raised},
                    {"another id", "snapshot: {silences: [{id: CpusetDrift, pod: default/pod}]}", raised},
                });
}

TEST_CASE("a pending finding corrects nothing, and waits out a longer reconcile period") {
  const Scene scene{kHealthyNode, every_fault().front().given, "config: {cpuManagerReconcilePeriod: 1m}"};
  Timeline timeline;
  timeline.at(0, scene);
  CHECK(mismatch(timeline.at(60, scene), "cpu: {phantomMillis: 0, correctedAllocatableMillis: 6000}") == "");
  CHECK(mismatch(timeline.at(65, scene), "cpu: {phantomMillis: 200, correctedAllocatableMillis: 6200}") == "");
}

}  // namespace
}  // namespace headroom
