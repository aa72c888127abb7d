// The Memory Manager and the Device Manager beside the CPU Manager. tests/cli/recorded holds real kubelets' verdicts.
#include "analysis/admission/topology_manager.h"
#include "base/document/json.h"
#include "summary/annotation.h"
#include "tests/support/random.h"

namespace headroom {
namespace {

constexpr const char* kNumaNode = R"(
machine: {cpus: 12, threads: 2, numa: 2, hugepages: [0, 2]}
devices: {a.io/nic: [1, 1], a.io/gpu: [0, 1], a.io/key: [-1]}
config: {cpuManagerPolicy: static, reservedSystemCPUs: '0,6', topologyManagerPolicy: single-numa-node,
         memoryManagerPolicy: Static, reservedMemory: [{limits: {memory: 100Mi}}]})";

std::string limited_to(const std::string& limits) { return "containers: [{guaranteed: 2, limits: {" + limits + "}}]"; }

TEST_CASE("memory, huge pages and devices steer a container, or rule it out") {
  const char* unaligned = "config: {topologyManagerPolicy: none}";
  const char* busy = "pods: [{containers: [{limits: {cpu: 4}, assigned: '1,3,7,9'}]}]";
  check_fits(
      {kNumaNode},
      {
          {"nothing steers", "", limited_to(""), "{cpus: {app: '2,8'}, memoryNodes: {app: 0}}"},
          {"huge pages", "", limited_to("hugepages-1Gi: 1Gi"), "{cpus: {app: '1,7'}, memoryNodes: {app: 1}}"},
          {"a device", "", limited_to("a.io/nic: 1"), "memoryNodes: {app: 1}"},
          {"a device without a place", "", limited_to("a.io/key: 1"), "memoryNodes: {app: 0}"},
          {"the words name what each node lacks", busy, "containers: [{guaranteed: 4, limits: {a.io/nic: 1}}]",
           "reasons: [{code: TopologyAffinityError, message: '...no free a.io/nic; NUMA 1 has...'}]"},
          {"memory of two nodes", "", limited_to("memory: 40Gi"), "reasons: [{code: TopologyAffinityError}]"},
          {"which no policy refuses", unaligned, limited_to("memory: 40Gi"), "memoryNodes: {app: '0,1'}"},
          {"a plain shortage passes the merge", "", limited_to("hugepages-1Gi: 3Gi"),
           "reasons: [{code: UnexpectedAdmissionError}]"},
          {"too few devices", unaligned, limited_to("a.io/nic: 3"), "reasons: [{code: UnexpectedAdmissionError}]"},
          {"devices count in any class", "", "containers: [{limits: {a.io/gpu: 2}}]",
           "reasons: [{code: TopologyAffinityError}]"},
          {"a fraction of a byte", "", limited_to("memory: 0.1Gi"), "reasons: [{code: UnexpectedAdmissionError}]"},
          {"another system", "", "{os: {name: windows}, containers: [{}]}", "reasons: [{code: PodOSNotSupported}]"},
          {"a host port", "pods: [{containers: [{ports: [{hostPort: 80}]}]}]",
           "containers: [{ports: [{hostPort: 80, hostIP: 10.0.0.1}]}]", "reasons: [{code: NodePorts}]"},
      });
}

TEST_CASE("a verdict that hangs on the kubelet's random pick of devices says so") {
  check_fits({kNumaNode, "{devices: {a.io/gpu: [0, 1]}, config: {topologyManagerPolicy: restricted}}"},
             {{"", "", "{initContainers: [{limits: {a.io/gpu: 2}}], containers: [{name: a, limits: {a.io/gpu: 1}}]}",
               "verdict: REJECTED"}});
  check_fits({kNumaNode, "{devices: {a.io/gpu: [0, 0, 1, 1]}, config: {topologyManagerPolicy: restricted}}"},
             {{"every pick leaves one", "",
               "containers: [{name: a, limits: {a.io/gpu: 3}}, {name: b, limits: {a.io/gpu: 1}}]", "verdict: FITS"}});
  check_fits({kNumaNode, "{devices: {a.io/gpu: [0, 0, 0, 1, 1, 1]}, config: {topologyManagerPolicy: restricted}}"},
             {{"only some leave a pair", "",
               "containers: [{name: a, limits: {a.io/gpu: 4}}, {name: b, limits: {a.io/gpu: 2}}]",
               "{verdict: UNKNOWN, reasons: [{code: DeviceChoice}]}"}});
}

TEST_CASE("a restart is unsafe with a configuration or a memory checkpoint that the kubelet refuses") {
  const auto because = [](const std::string& cause) {
    return "findings: [{id: KubeletRestartUnsafe, cause: " + cause + "}]";
  };
  const auto with_memory = [](const std::string& bytes) {
    return "snapshot: {memoryCheckpoint: {policyName: Static, numa: [{tables: [{resource: memory, allocatable: " +
           bytes + "}]}, {id: 1}]}}";
  };
  check_reports(
      {kNumaNode},
      {
          {"sound", with_memory(std::to_string(32 * kGiB - 100 * kMiB)), "findings: []"},
          {"MemTotal moved", with_memory(std::to_string(32 * kGiB - 101 * kMiB)), because("MemoryChanged")},
          {"policy", "snapshot: {memoryCheckpoint: {policyName: None}}", because("MemoryPolicyChanged")},
          {"checksum", "snapshot: {memoryCheckpoint: {checksumMatches: false}}", because("MemoryCheckpointDamaged")},
          {"sum", "config: {kubeReserved: {memory: 1Gi}}", because("ReservedMemoryMismatch")},
          {"absent node", "config: {reservedMemory: [{numaNode: 2, limits: {memory: 100Mi}}]}",
           because("ReservedMemoryMismatch")},
          {"no CPU", "config: {reservedSystemCPUs: null}", because("NoCpuReserved")},
          {"offline CPU", "config: {reservedSystemCPUs: '0,40'}", because("ReservedCpusOffline")},
          {"options", "config: {cpuManagerPolicyOptions: {align-by-socket: true}}", because("OptionsConflict")},
          {"nine nodes", "machine: {cpus: 18, numa: 9}", because("TooManyNumaNodes")},
          {"disk", "{disk: {}, config: {kubeReserved: {ephemeral-storage: 95Gi}}}",
           because("ReservationExceedsCapacity")},
          {"a file that was edited", "snapshot: {kubelet: {errorAfterRestart: line 3}}",
           because("InvalidConfiguration")},
      });
}

TEST_CASE("the annotation of a large, troubled node stays under 4 KiB") {
  std::string pods = "pods:\n";
  for (int i = 0; i < 60; ++i) {
    pods +=
        fmt::format("- {{name: {}{}, containers: [{{requests: {{cpu: 10m}}, cpuset: 0}}]}}\n", std::string(60, 'p'), i);
    pods += fmt::format("- {{name: e{}, containers: [{{limits: {{cpu: 1}}, assigned: {}}}]}}\n", i, 1 + i * 5);
  }
  const Analysis analysis(scene_snapshot({kNumaNode, pods, R"(
machine: {cpus: 384, threads: 2, numa: 8, sockets: 2, caches: 24, hugepages: [1, 1, 1, 1, 1, 1, 1, 1]}
devices: {a.io/nic: [0, 1, 2, 3, 4, 5, 6, 7], a.io/gpu: [0, 1, 2, 3, 4, 5, 6, 7]}
config: {topologyManagerPolicyOptions: {prefer-closest-numa-nodes: true}}
disk: {availableBytes: 1Gi})"}));
  const v1::NodeSummary summary = summarize(analysis);
  CHECK(to_json(summary, JsonStyle::kCompact).size() < 4096);
  CHECK(mismatch(summary, "admission: {devicesKnown: true, memory: [{}, {}], devices: [{}, {}]}") == "");
}

struct ListedHint {
  NumaMask mask = 0;
  bool preferred = false;
};

// As the kubelet does it: every mask of every list, and every combination of them.
ListedHint merged_by_listing(const std::vector<Hints>& lists, const Machine& machine) {
  std::vector<ListedHint> merged{{machine.all_nodes(), true}};
  int widest_least = 0;
  for (bool first = true; const Hints& hints : lists) {
    std::vector<ListedHint> next;
    int least = 64;
    for (NumaMask mask = 1; mask <= machine.all_nodes(); ++mask) {
      if (!hints.families[0].holds(mask)) continue;
      least = std::min(least, std::popcount(mask));
      for (const ListedHint& each : merged) {
        if ((each.mask & mask) != 0)
          next.push_back({each.mask & mask, each.preferred && hints.prefers(mask) && (first || each.mask == mask)});
      }
    }
    if (least == 64) {  // an empty list is any mask, not preferred
      for (ListedHint& each : merged) each.preferred = false;
      continue;
    }
    widest_least = std::max(widest_least, least);
    merged = next;
    first = false;
  }
  if (merged.empty()) return {machine.all_nodes(), false};
  return std::ranges::min(merged, {}, [&](const ListedHint& each) {
    const int width = std::popcount(each.mask);
    return std::tuple(!each.preferred, each.preferred || width > widest_least ? width : widest_least - width,
                      each.mask);
  });
}

TEST_CASE("the search for the best hint finds what listing every mask does") {
  check_property([] {
    const int nodes = any_between(2, 5);
    const Machine machine(scene_snapshot({fmt::format("machine: {{cpus: {}, numa: {}}}", nodes, nodes)}).topology());
    std::vector<Hints> lists(static_cast<std::size_t>(any_between(1, 3)));
    for (Hints& hints : lists) {
      Need need{"thing", any_between(1, 6)};
      for (int node = 0; node < nodes; ++node)
        need.supplies.push_back({node_bit(static_cast<std::size_t>(node)), any_between(0, 4)});
      hints.preferred_width = static_cast<int>((need.amount + 3) / 4);
      hints.families.push_back({machine.all_nodes(), any_between(0, 4) == 0 ? node_bit(1) : 0, {need}});
    }
    MaskSearch search(machine);
    const Affinity found = merge_hints(lists, machine, {.topology = TopologyPolicy::kBestEffort}, search).value();
    const ListedHint listed = merged_by_listing(lists, machine);
    RC_ASSERT(found.preferred == listed.preferred);
    RC_ASSERT(found.nodes == listed.mask);
  });
}

}  // namespace
}  // namespace headroom
