#include "tests/support/expect.h"

namespace headroom {
namespace {

constexpr const char* kSixCpus = R"(
machine: {cpus: 6}
config: {cpuManagerPolicy: static, reservedSystemCPUs: 0-1})";
constexpr const char* kNoFindings = "{findings: [], pendingFindings: []}";

TEST_CASE("allocatable is the kubelet's own figure") {
  const char* node = R"(
machine: {cpus: 16, threads: 2}
config: {cpuManagerPolicy: static, kubeReserved: {cpu: 500m, memory: 1Gi}, systemReserved: {cpu: 1, memory: 1Gi}}
snapshot: {topology: {hugepages: {hugepages-1Gi: 8589934592}}})";
  check_reports({node},
                {
                    {"quantities round the set up, but not the sum", "",
                     "{cpu: {allocatableMillis: 14500, reservedCpus: '0,8'}, memory: {allocatableBytes: 55196Mi}}"},
                    {"a list replaces the CPU quantities only", "config: {reservedSystemCPUs: 0-3}",
                     "{cpu: {allocatableMillis: 12000, reservedCpus: 0-3}, memory: {allocatableBytes: 55196Mi}}"},
                    {"PodResources knows the set better", "snapshot: {podResources: {allocatableCpus: 2-15}}",
                     "cpu: {reservedCpus: 0-1}"},
                    {"a Node that disagrees is believed, and named",
                     "{minor: 34, snapshot: {node: {status: {allocatable: {cpu: 9}}}}}",
                     "{cpu: {allocatableMillis: 9000}, notes: [...14500m...]}"},
                });
}

TEST_CASE("two pinned static pods cost a partitioned node a CPU") {
  const char* pods = R"(
partitioned: true
minor: 32
pods:
  - &pinned
    name: coredns
    annotations: {kubernetes.io/config.source: file, target.workload.openshift.io/management: ""}
    initContainers: [{name: render}]
    containers:
      - {name: a, requests: {cpu: 100m, memory: 200Mi}, cpuset: 0-1}
      - {name: b, requests: {cpu: 100m, memory: 200Mi}, cpuset: 0-1}
  - {<<: *pinned, name: keepalived})";
  check_reports({kSixCpus, pods}, {{"", "", R"(
cpu: {allocatableMillis: 4000, requestedMillis: 400, phantomMillis: 400, correctedAllocatableMillis: 4400,
      exclusiveCpusNow: 3, exclusiveCpusCorrected: 4}
findings:
  - {id: PhantomCpuRequest, severity: WARNING, pod: default/coredns, message: ...init container render...}
  - {id: PhantomCpuRequest, pod: default/keepalived, fix: ...last shared CPU...})"}});
}

TEST_CASE("what a phantom request costs depends on the other fractions") {
  const char* node = R"(
machine: {cpus: 12, threads: 2, numa: 2}
config: {cpuManagerPolicy: static, reservedSystemCPUs: '0,1,6,7', cpuManagerPolicyOptions: {full-pcpus-only: true}}
pods: [{name: pinned, containers: [{requests: {cpu: 400m}, cpuset: '0,1,6,7'}]}])";
  check_reports({node}, {
                            {"alone", "", "cpu: {exclusiveCpusNow: 6, exclusiveCpusCorrected: 8}"},
                            {"beside 500m", "pods: [{containers: [{requests: {cpu: 500m}, cpuset: 0-11}]}]",
                             "cpu: {exclusiveCpusNow: 6, exclusiveCpusCorrected: 6, lostCpus: ''}"},
                            {"beside 1700m", "pods: [{containers: [{requests: {cpu: 1700m}, cpuset: 0-11}]}]",
                             "cpu: {exclusiveCpusNow: 4, exclusiveCpusCorrected: 6}"},
                        });
}

TEST_CASE("PhantomCpuRequest needs a plain request and real confinement") {
  const char* innocent = "{findings: [], cpu: {phantomMillis: 0}}";
  check_reports(
      {kSixCpus},
      {
          {"part of the reservation", "pods: [{containers: [{requests: {cpu: 10m}, cpuset: 0}]}]",
           "cpu: {phantomMillis: 10}"},
          {"overhead", "pods: [{overhead: {cpu: 250m}, containers: [{cpuset: 0-1}]}]",
           "findings: [{message: ...overhead...}]"},
          {"the shared pool overlaps it", "pods: [{containers: [{requests: {cpu: 1}, cpuset: 0-5}]}]", innocent},
          {"one container is free", "pods: [{containers: [{requests: {cpu: 1}, cpuset: 0}, {name: b, cpuset: 0-5}]}]",
           innocent},
          {"a pod that was rewritten",
           "pods: [{containers: [{limits: {management.workload.openshift.io/cores: 200}, cpuset: 0-1}]}]", innocent},
          {"the shared pool has shrunk to it", R"(
pods:
  - {name: web, containers: [{requests: {cpu: 100m}, cpuset: 0-1}]}
  - {name: db, containers: [{guaranteed: 4, assigned: 2-5, cpuset: 2-5}]})",
           innocent},
          {"without cgroups it is unknown, not zero", "pods: [{containers: [{requests: {cpu: 1}}]}]",
           "cpu: {phantomMillis: null, correctedAllocatableMillis: null, exclusiveCpusNow: 3}"},
      });
}

TEST_CASE("LeakedInitCpus and StrandedSiblings lower the corrected allocatable") {
  check_reports(
      {"{machine: {cpus: 8, threads: 2}, config: {cpuManagerPolicy: static, reservedSystemCPUs: 0}}"},
      {
          {"three held and two charged",
           "pods: [{initContainers: [{guaranteed: 1, assigned: 4}], containers: [{guaranteed: 2, assigned: '1,5'}]}]",
           "{findings: [{id: LeakedInitCpus, severity: WARNING}], cpu: {requestedMillis: 2000, assignedCpus: '1,4-5',"
           " correctedAllocatableMillis: 6000, exclusiveCpusNow: 4}}"},
          {"reused",
           "pods: [{initContainers: [{guaranteed: 1, assigned: 1}], containers: [{guaranteed: 2, assigned: '1,5'}]}]",
           kNoFindings},
          {"charged for the peak",
           "pods: [{initContainers: [{guaranteed: 3, assigned: 1-3}], containers: [{guaranteed: 1, assigned: 1}]}]",
           kNoFindings},
          {"half a core reserved", "config: {cpuManagerPolicyOptions: {full-pcpus-only: true}}",
           "{findings: [{id: StrandedSiblings, severity: INFO, pod: null}], cpu: {correctedAllocatableMillis: 6000}}"},
          {"a whole core reserved",
           "config: {reservedSystemCPUs: '0,4', cpuManagerPolicyOptions: {full-pcpus-only: true}}", kNoFindings},
          {"half a core, without the option", "", kNoFindings},
      });
}

TEST_CASE("where containers run is compared with the checkpoint") {
  check_reports(
      {kSixCpus, "snapshot: {cgroups: {runtimeCpus: 0-2}}"},
      {
          {"as assigned", "pods: [{containers: [{guaranteed: 2, assigned: 2-3, cpuset: 2-3}]}]", kNoFindings},
          {"pinning lost", "pods: [{containers: [{guaranteed: 2, assigned: 2-3, cpuset: 0-5}]}]",
           "findings: [{id: CpusetDrift, severity: WARNING}]"},
          {"a shared container on another's CPUs",
           "pods: [{containers: [{guaranteed: 2, assigned: 2-3}]}, {name: web, containers: [{cpuset: 0-5}]}]",
           "findings: [{id: CpusetDrift, pod: default/web}]"},
          {"with no shared CPU left",
           "config: {cpuManagerPolicyOptions: {strict-cpu-reservation: true}}\n"
           "pods: [{name: dpdk, containers: [{guaranteed: 4, assigned: 2-5}]}, {name: web, containers: [{cpuset: "
           "0-5}]}]",
           "findings: [{id: KubeletRestartUnsafe}, {id: CpusetDrift, pod: default/web, cause: EmptySharedPool, "
           "message: ...2-5 belong to default/dpdk...}]"},
          {"mixed CPUs",
           "pods: [{annotations: {cpu-shared.crio.io/app: enable}, containers: [{guaranteed: 2, assigned: "
           "2-3, cpuset: 1-3}]}]",
           kNoFindings},
          {"assigned a reserved CPU", "pods: [{containers: [{guaranteed: 2, assigned: 1-2, cpuset: 1-2}]}]",
           "findings: [{id: ExclusiveCpuOnReserved, severity: CRITICAL}, {id: KubeletRestartUnsafe}]"},
          {"threads keep the runtime's mask", "pods: [{containers: [{cpuset: 0-5, threads: 0-2}]}]",
           "findings: [{id: InheritedAffinity, severity: WARNING}]"},
          {"threads chose their own", "pods: [{containers: [{cpuset: 0-5, threads: 1}]}]", kNoFindings},
      });
}

TEST_CASE("KubeletRestartUnsafe follows the start-up checks") {
  const auto unsafe = [](const std::string& why) {
    return "findings: [{id: KubeletRestartUnsafe, severity: CRITICAL, evidence: [..." + why + "...]}]";
  };
  check_reports(
      {kSixCpus},
      {
          {"sound", "", kNoFindings},
          {"not yet initialised", "snapshot: {checkpoint: {defaultCpus: ''}}", kNoFindings},
          {"checksum", "snapshot: {checkpoint: {checksumMatches: false}}", unsafe("checksum")},
          {"damage", "snapshot: {checkpoint: {damage: cut short}}", unsafe("cut short")},
          {"policy", "snapshot: {checkpoint: {policyName: none}}", unsafe("policy")},
          {"policy on disk", "snapshot: {kubelet: {configAfterRestart: {cpuManagerPolicy: none}}}", unsafe("policy")},
          {"a CPU came online", "snapshot: {checkpoint: {defaultCpus: 0-4}}", unsafe("5 are missing")},
          {"a CPU went offline", "snapshot: {checkpoint: {defaultCpus: 0-6}}", unsafe("6 are no longer online")},
          {"assigned and shared", "snapshot: {checkpoint: {entries: [{cpus: 2}]}}", unsafe("shared pool too")},
          {"reservation made strict", "{partitioned: true, snapshot: {checkpoint: {defaultCpus: 0-5}}}",
           unsafe("strictly")},
          {"no shared CPU left", "{partitioned: true, pods: [{containers: [{guaranteed: 4, assigned: 2-5}]}]}",
           unsafe("is empty")},
      });
}

}  // namespace
}  // namespace headroom
