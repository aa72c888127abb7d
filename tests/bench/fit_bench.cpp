// Times a typical fit on large generated machines. Exits with 1 if a median misses the target.
// A fit never waits, so its CPU time is its whole cost, and is less disturbed by other programs.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>

#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "base/clock.h"
#include "kube/manifest.h"
#include "tests/support/scene.h"

namespace headroom {
namespace {

constexpr int kPodCount = 250;
constexpr int kRounds = 500;

constexpr const char* kManifest = R"(
apiVersion: v1
kind: Pod
metadata: {name: database, labels: {app: database}}
spec:
  initContainers:
    - {name: migrate, image: registry.example/migrate:1, resources: {limits: {cpu: 2, memory: 256Mi}}}
  containers:
    - {name: server, image: registry.example/server:1, resources: {limits: {cpu: 8, memory: 512Mi}}}
    - {name: exporter, image: registry.example/exporter:1, resources: {limits: {cpu: 100m, memory: 64Mi}}}
)";

struct BenchMachine {
  const char* yaml;
  int numa_nodes;
  double target_micros;
};

constexpr BenchMachine kMachines[] = {
    {"cpus: 384, threads: 2, sockets: 2, caches: 24", 8, 1000},
    {"cpus: 544, threads: 2, sockets: 2", 34, 50'000},
};

struct BenchPolicy {
  const char* name;
  const char* yaml;
  bool all_managers = false;  // the pod also asks for a huge page and a device, which each NUMA node has
};

constexpr BenchPolicy kPolicies[] = {
    {"static", "{}"},
    {"single-numa-node, whole cores",
     "{topologyManagerPolicy: single-numa-node, cpuManagerPolicyOptions: {full-pcpus-only: true}}"},
    {"restricted, pod scope", "{topologyManagerPolicy: restricted, topologyManagerScope: pod}"},
    {"best-effort, across NUMA",
     "{topologyManagerPolicy: best-effort, cpuManagerPolicyOptions: {distribute-cpus-across-numa: true}}"},
    {"by L3 cache", "{cpuManagerPolicyOptions: {prefer-align-cpus-by-uncorecache: true}}"},
    {"single-numa-node, all managers", "{topologyManagerPolicy: single-numa-node}", true},
    {"restricted, all managers", "{topologyManagerPolicy: restricted}", true},
};

// Every fourth pod holds a core. The cores lie apart, which leaves no NUMA node whole.
v1::Snapshot busy_node(const BenchMachine& machine, const BenchPolicy& policy) {
  const std::vector pages(static_cast<std::size_t>(machine.numa_nodes), policy.all_managers ? 1 : 0);
  const std::string hardware = fmt::format("machine: {{{}, numa: {}, hugepages: [{}]}}", machine.yaml,
                                           machine.numa_nodes, absl::StrJoin(pages, ", "));
  std::vector<int> nics(pages.size());
  std::iota(nics.begin(), nics.end(), 0);
  const std::string managers = fmt::format(
      "{{devices: {{example.com/nic: [{}]}}, "
      "config: {{memoryManagerPolicy: Static, reservedMemory: [{{limits: {{memory: 100Mi}}}}]}}}}",
      absl::StrJoin(nics, ", "));
  const int cores = scene_snapshot({hardware}).topology().cpus_size() / 2;
  std::string pods = "pods:\n";
  for (int i = 0; i < kPodCount; ++i) {
    const int core = 1 + i / 4 * 3;
    pods += fmt::format(
        "- {{name: pod-{}, containers: [{{{}}}, {{name: proxy, limits: {{cpu: 50m, memory: 20Mi}}}}]}}\n", i,
        i % 4 == 0 ? fmt::format("guaranteed: 2, assigned: '{},{}'", core, core + cores)
                   : "requests: {cpu: 100m, memory: 20Mi}");
  }
  return scene_snapshot(
      {hardware, pods, "{minor: 34, disk: {availableBytes: 60Gi}}",
       fmt::format("config: {{cpuManagerPolicy: static, maxPods: 500, reservedSystemCPUs: '0,{}'}}", cores),
       fmt::format("config: {}", policy.yaml), policy.all_managers ? managers : "{}"});
}

// Prints the median and the 99th percentile. True if the median meets the target.
bool measure(const std::function<v1::Fit()>& fit, v1::Fit::Verdict verdict, double target_micros) {
  std::vector<double> micros;
  for (int round = 0; round < kRounds; ++round) {
    const Seconds start = thread_cpu_time();
    const v1::Fit answer = fit();
    micros.push_back((thread_cpu_time() - start).count() * 1e6);
    if (answer.verdict() != verdict) throw std::runtime_error("unexpected answer: " + answer.ShortDebugString());
  }
  std::ranges::sort(micros);
  fmt::print(" {:7.0f} /{:6.0f}", micros[kRounds / 2], micros[kRounds * 99 / 100]);
  return micros[kRounds / 2] < target_micros;
}

bool run_benchmark() {
  const Pod too_large = scene_pod("containers: [{guaranteed: 500}]");
  fmt::print("Microseconds of CPU time, median / p99, with {} pods on the node.\n", kPodCount);
  fmt::print("{:32}{:>16}{:>16}{:>16}\n", "", "admitted", "with parsing", "refused");
  bool met = true;
  for (const BenchMachine& machine : kMachines) {
    const double target = machine.target_micros;
    fmt::print("{} NUMA nodes. Target: a median under {}.\n", machine.numa_nodes, target);
    for (const BenchPolicy& policy : kPolicies) {
      const Analysis node(busy_node(machine, policy));
      const std::string manifest = absl::StrReplaceAll(
          kManifest, {{"cpu: 8", policy.all_managers ? "cpu: 8, hugepages-1Gi: 1Gi, example.com/nic: 1" : "cpu: 8"}});
      const Pod typical = must(read_manifest(manifest)).pod;
      fmt::print("  {:30}", policy.name);
      met &= measure([&] { return check_fit(node.facts, typical, {}); }, v1::Fit::FITS, target);
      met &=
          measure([&] { return check_fit(node.facts, must(read_manifest(manifest)).pod, {}); }, v1::Fit::FITS, target);
      met &= measure([&] { return check_fit(node.facts, too_large, {}); }, v1::Fit::REJECTED, target);
      fmt::print("\n");
    }
  }
  fmt::print("{}\n", met ? "Every median meets the target." : "MISSED: a median is over the target.");
  return met;
}

}  // namespace
}  // namespace headroom

int main() try { return headroom::run_benchmark() ? 0 : 1; } catch (const std::exception& error) {
  fmt::print(stderr, "fit-bench: {}\n", error.what());
  return 2;
}
