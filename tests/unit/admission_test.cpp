#include "analysis/admission/cpu_pick.h"
#include "base/units.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

constexpr const char* kOneSocket = "machine: {cpus: 8, threads: 2}";
constexpr const char* kTwoSockets = "machine: {cpus: 12, threads: 2, numa: 2}";
constexpr const char* kReserveFirstCpu = "config: {cpuManagerPolicy: static, reservedSystemCPUs: 0}";
constexpr const char* kWholeCores = "config: {cpuManagerPolicyOptions: {full-pcpus-only: true}}";

std::string asking(int cpus) { return fmt::format("containers: [{{guaranteed: {}}}]", cpus); }
std::string topology_policy(const std::string& name) { return "config: {topologyManagerPolicy: " + name + "}"; }
std::string refused_as(const std::string& code) { return "{verdict: REJECTED, reasons: [{code: " + code + "}]}"; }

TEST_CASE("the packed pick keeps whole cores and sockets free") {
  struct Row {
    const char* machine;
    const char* available;
    int count;
    const char* picked;
  };
  for (const Row& row : std::initializer_list<Row>{
           {kOneSocket, "0-7", 1, "0"},
           {kOneSocket, "0-7", 2, "0,4"},
           {kOneSocket, "1,3,5-7", 1, "6"},
           {kOneSocket, "1,3,5-7", 3, "1,5-6"},
           {kOneSocket, "1,3", 3, "too few"},
           {kTwoSockets, "0-11", 6, "0,2,4,6,8,10"},
           {kTwoSockets, "1-11", 6, "1,3,5,7,9,11"},
           {kTwoSockets, "0,2-11", 2, "3,9"},
       }) {
    const Machine machine(scene_snapshot({row.machine}).topology());
    const auto picked = pick_cpus(machine, {}, cpu_list(row.available), row.count);
    CHECK((picked ? picked->str() : "too few") == row.picked);
  }
}

TEST_CASE("only whole CPUs of a Guaranteed pod are exclusive") {
  const char* shared = "{verdict: FITS, cpus: {app: null}}";
  check_fits({kOneSocket, kReserveFirstCpu},
             {
                 {"a whole number", "", asking(2), "{verdict: FITS, cpus: {app: '1,5'}, largest: {exclusiveCpus: 7}}"},
                 {"a fraction", "", "containers: [{guaranteed: 1500m}]", shared},
                 {"a Burstable pod", "", "containers: [{requests: {cpu: 2}}]", shared},
                 {"pod-level resources", "",
                  "{resources: {limits: {cpu: 2, memory: 100Mi}}, containers: [{guaranteed: 2}]}", shared},
                 {"the policy none", "config: {cpuManagerPolicy: none}", asking(2), shared},
                 {"each container on its own", "", "containers: [{guaranteed: 2}, {name: log, guaranteed: 100m}]",
                  "cpus: {app: '1,5', log: null}"},
                 {"overhead is charged but stays shared", "", "{overhead: {cpu: 1}, containers: [{guaranteed: 2}]}",
                  "{cpus: {app: '1,5'}, largest: {exclusiveCpus: 6}}"},
             });
}

TEST_CASE("an init container's CPUs may be used again, and a sidecar's may not") {
  check_fits(
      {kOneSocket, kReserveFirstCpu},
      {
          {"a whole core beats the one to reuse", "",
           "{initContainers: [{guaranteed: 1}], containers: [{guaranteed: 2}]}", "cpus: {init: 4, app: '1,5'}"},
          {"reuse", "", "{initContainers: [{guaranteed: 6}], containers: [{guaranteed: 6}]}",
           "cpus: {init: '1-3,5-7', app: '1-3,5-7'}"},
          {"a sidecar", "", "{initContainers: [{guaranteed: 2, restartPolicy: Always}], containers: [{guaranteed: 2}]}",
           "cpus: {init: '1,5', app: '2,6'}"},
          {"the count of whole cores ignores reuse", kWholeCores,
           "{initContainers: [{guaranteed: 4}], containers: [{guaranteed: 4}]}", refused_as("SMTAlignmentError")},
      });
}

TEST_CASE("full-pcpus-only refuses part of a core") {
  const char* vm = "containers: [{name: compute, guaranteed: 5}]";
  check_fits(
      {kOneSocket, kReserveFirstCpu, kWholeCores},
      {
          {"one thread of two", "", asking(1),
           "{reasons: [{code: SMTAlignmentError, message: ...multiple of 2...}], fix: ...2 CPUs instead of 1...}"},
          {"15 threads on cores of four", "machine: {cpus: 32, threads: 4}", asking(15),
           "reasons: [{code: SMTAlignmentError, message: ...multiple of 4...}]"},
          {"siblings of reserved CPUs do not count",
           "{machine: {cpus: 12, threads: 2, numa: 2}, config: {reservedSystemCPUs: '1,6'}}", asking(10),
           "{reasons: [{code: SMTAlignmentError, message: ...only 8...}], largest: {exclusiveCpus: 8}}"},
          {"a VM with an emulator thread", "", vm,
           "{verdict: REJECTED, fix: ...EmulatorThreadCompleteToEvenParity...}"},
          {"that VM rounded up", "", "containers: [{name: compute, guaranteed: 6}]", "verdict: FITS"},
          {"a hybrid CPU counts one thread to a core", "machine: {cpus: 24, cores: 16}", vm,
           "reasons: [{code: TakesReservedCpus}]"},
      });
}

TEST_CASE("the Topology Manager's policies and scopes") {
  const char* three_free_on_each = R"(
config: {cpuManagerPolicy: static, reservedSystemCPUs: '0-1,6-7'}
pods: [{containers: [{guaranteed: 2, assigned: 2-3}]}])";
  const std::string misaligned = refused_as("TopologyAffinityError");
  const char* pair = "containers: [{name: a, guaranteed: 2}, {name: b, guaranteed: 2}]";
  check_fits({kTwoSockets, three_free_on_each},
             {
                 {"none", "", asking(4), "verdict: FITS"},
                 {"best-effort", topology_policy("best-effort"), asking(4), "verdict: FITS"},
                 {"restricted", topology_policy("restricted"), asking(4), misaligned},
                 {"single-numa-node", topology_policy("single-numa-node"), asking(4), misaligned},
                 {"the lowest node wins a tie", topology_policy("single-numa-node"), asking(3),
                  "{cpus: {app: '4,8,10'}, largest: {exclusiveCpus: 3}}"},
                 {"containers one by one", topology_policy("single-numa-node"), pair, "cpus: {a: '4,10', b: '5,11'}"},
                 {"the pod as a whole", "config: {topologyManagerPolicy: single-numa-node, topologyManagerScope: pod}",
                  pair, misaligned},
                 {"alignment is tested before whole cores",
                  "config: {topologyManagerPolicy: restricted, cpuManagerPolicyOptions: {full-pcpus-only: true}}",
                  asking(5), misaligned},
             });
  check_fits({kTwoSockets, kReserveFirstCpu},
             {
                 {"restricted spans nodes when no one node could do", topology_policy("restricted"), asking(7),
                  "verdict: FITS"},
                 {"single-numa-node never does", topology_policy("single-numa-node"), asking(7), misaligned},
                 {"spread evenly", "config: {cpuManagerPolicyOptions: {distribute-cpus-across-numa: true}}", asking(8),
                  "cpus: {app: '1-4,7-10'}"},
             });
}

TEST_CASE("options change which CPUs are picked") {
  const auto option = [](const std::string& name) { return "config: {cpuManagerPolicyOptions: {" + name + ": true}}"; };
  const std::string by_cache = option("prefer-align-cpus-by-uncorecache");
  check_fits({"machine: {cpus: 16, threads: 2, caches: 2}", kReserveFirstCpu},
             {
                 {"the lowest whole cores", "", asking(4), "cpus: {app: '1-2,9-10'}"},
                 {"cores that share a cache", by_cache, asking(4), "cpus: {app: '1,3,9,11'}"},
                 {"a whole cache and a core", by_cache, asking(10), "cpus: {app: '1-3,5,7,9-11,13,15'}"},
                 {"one thread of each core", option("distribute-cpus-across-cores"), asking(4), "cpus: {app: 1-4}"},
             });
}

TEST_CASE("the kubelet's other refusals, in its order") {
  const std::string memory_pressure =
      "snapshot: {node: {status: {conditions: [{type: MemoryPressure, status: True}]}}}";
  const char* plain = "containers: [{}]";
  check_fits(
      {kOneSocket, kReserveFirstCpu, "{minor: 34, disk: {}}"},
      {
          {"the CPU Manager speaks before the sum", "", asking(8), refused_as("UnexpectedAdmissionError")},
          {"shared requests take room", "pods: [{containers: [{requests: {cpu: 100m}}]}]", asking(7),
           refused_as("OutOfcpu")},
          {"finished pods take none", "pods: [{containers: [{guaranteed: 2, assigned: 1-2}], status: {phase: Failed}}]",
           asking(7), "verdict: FITS"},
          {"memory", "", "containers: [{requests: {memory: 64Gi}}]", refused_as("OutOfmemory")},
          {"huge pages", "", "containers: [{limits: {hugepages-1Gi: 1Gi}}]", refused_as("OutOfhugepages-1Gi")},
          {"storage", "", "containers: [{requests: {ephemeral-storage: 91Gi}}]", refused_as("OutOfephemeral-storage")},
          {"pods", "{config: {maxPods: 1}, pods: [{}]}", plain, refused_as("OutOfpods")},
          {"a device", "snapshot: {node: {status: {allocatable: {a.io/gpu: 1}}}}",
           "containers: [{limits: {a.io/gpu: 2}}]", refused_as("OutOfa.io/gpu")},
          {"a device that is not advertised", "", "containers: [{limits: {a.io/gpu: 2}}]",
           "{verdict: AT_RISK, reasons: [{code: NotAdvertised}]}"},
          {"a selector", "", "{nodeSelector: {zone: a}, containers: [{}]}", refused_as("NodeAffinity")},
          {"a taint", "snapshot: {node: {spec: {taints: [{key: k, effect: NoExecute}]}}}", plain,
           refused_as("TaintToleration")},
          {"disk pressure comes first", "disk: {availableBytes: 1Gi}", asking(8), refused_as("Evicted")},
          {"memory pressure stops BestEffort pods", memory_pressure, plain, refused_as("Evicted")},
          {"and no others", memory_pressure, asking(1), "verdict: FITS"},
      });
}

TEST_CASE("an admitted pod can be at risk") {
  check_fits(
      {kOneSocket, kReserveFirstCpu, "disk: {availableBytes: 30Gi}"},
      {
          {"a 20Gi disk with 15Gi of room", "", "containers: [{requests: {ephemeral-storage: 50M}}]",
           "{verdict: AT_RISK, reasons: [{code: WritesCrossThreshold}], fix: ...Free 5.00 GiB...}", 20 * kGiB},
          {"a 14Gi disk", "", "containers: [{}]", "verdict: FITS", 14 * kGiB},
          {"room that another VM was promised",
           "pods: [{usage: {items: [{kind: VOLUME, device: sda, promisedBytes: 9Gi}]}}]", "containers: [{}]",
           "verdict: AT_RISK", 14 * kGiB},
          {"a small request, on a disk that is promised many times over",
           "pods: [{usage: {items: [{kind: VOLUME, device: sda, promisedBytes: 900Gi}]}}]",
           "containers: [{requests: {ephemeral-storage: 1Mi}}]", "verdict: FITS"},
          {"a sparse file in another's layer",
           "pods: [{usage: {items: [{kind: LAYER, device: sda, promisedBytes: 272Gi}]}}]", "containers: [{}]",
           "verdict: FITS", 14 * kGiB},
          {"room that another has requested, and partly written",
           "pods: [{containers: [{requests: {ephemeral-storage: 12Gi}}], usage: {items: [{kind: LAYER, device: "
           "sda, bytes: 3Gi}]}}]",
           "containers: [{}]", "{verdict: AT_RISK, reasons: [{message: ...can still grow by 9.00 GiB...}]}", 7 * kGiB},
          {"a request above its declared writes", "",
           "{annotations: {headroom.internal/writes: 1Gi}, containers: [{requests: {ephemeral-storage: 20Gi}}]}",
           "reasons: [{code: WritesCrossThreshold, message: ...it requests 20.0 GiB...}]"},
          {"its own limit", "", "containers: [{limits: {ephemeral-storage: 1Gi}}]",
           "reasons: [{code: WritesExceedLimit}]", 2 * kGiB},
          {"the last shared CPU", "config: {cpuManagerPolicyOptions: {strict-cpu-reservation: true}}", asking(7),
           "{verdict: AT_RISK, reasons: [{code: LastSharedCpu}], cpus: {app: 1-7}}"},
          {"a reserved CPU that is still shared", "", asking(7), "verdict: FITS"},
      });
}

TEST_CASE("what is not known or not modelled never fits") {
  const char* doubt = "{verdict: UNKNOWN, reasons: [{code: NotModelled}]}";
  const char* failed = "{verdict: UNKNOWN, reasons: [{code: SourceFailed}]}";
  check_fits(
      {kTwoSockets, kReserveFirstCpu},
      {
          {"a new option", "config: {cpuManagerPolicyOptions: {novel: true}}", asking(2), doubt},
          {"one that cannot matter", "config: {cpuManagerPolicyOptions: {novel: true}}", "containers: [{}]",
           "verdict: FITS"},
          {"a device's NUMA node", topology_policy("restricted"), "containers: [{limits: {a.io/nic: 1}}]", failed},
          {"unread pods", "snapshot: {pods: null, sources: [{name: pods, state: FAILED}]}", asking(2), failed},
          {"a damaged checkpoint", "snapshot: {checkpoint: {damage: cut short}}", asking(2), failed},
      });
}

}  // namespace
}  // namespace headroom
