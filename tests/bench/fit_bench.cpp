// Times a typical fit on large generated machines. Exits with 1 if a median misses the target.
// A fit never waits, so its CPU time is its whole cost, and is less disturbed by other programs.
#include <algorithm>
#include <cstdio>
#include <functional>

#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "base/clock.h"
#include "kube/manifest.h"
#include "tests/support/scene.h"

namespace headroom {
namespace {

constexpr double kTargetMicros = 1000;
constexpr int kPodCount = 250;
constexpr int kRounds = 500;

constexpr const char* kManifest = R"(
apiVersion: v1
kind: Pod
metadata: {name: database, labels: {app: database}}
spec:
  initContainers:
    - {name: migrate, image: registry.example/migrate:1, resources: {limits: {cpu: 2, memory: 1Gi}}}
  containers:
    - {name: server, image: registry.example/server:1, resources: {limits: {cpu: 8, memory: 16Gi}}}
    - {name: exporter, image: registry.example/exporter:1, resources: {limits: {cpu: 100m, memory: 64Mi}}}
)";

struct Named {
  const char* name;
  const char* yaml;
};

constexpr Named kMachines[] = {
    {"384 CPUs, 8 NUMA", "machine: {cpus: 384, threads: 2, numa: 8, sockets: 2, caches: 24}"},
    {"544 CPUs, 34 NUMA", "machine: {cpus: 544, threads: 2, numa: 34, sockets: 2}"},
};

constexpr Named kPolicies[] = {
    {"static", "{}"},
    {"single-numa-node, whole cores",
     "{topologyManagerPolicy: single-numa-node, cpuManagerPolicyOptions: {full-pcpus-only: true}}"},
    {"restricted, pod scope", "{topologyManagerPolicy: restricted, topologyManagerScope: pod}"},
    {"best-effort, across NUMA",
     "{topologyManagerPolicy: best-effort, cpuManagerPolicyOptions: {distribute-cpus-across-numa: true}}"},
    {"by L3 cache", "{cpuManagerPolicyOptions: {prefer-align-cpus-by-uncorecache: true}}"},
};

// Every fourth pod holds a core. The cores lie apart, which leaves no NUMA node whole.
v1::Snapshot busy_node(const Named& machine, const Named& policy) {
  const int cores = scene_snapshot({machine.yaml}).topology().cpus_size() / 2;
  std::string pods = "pods:\n";
  for (int i = 0; i < kPodCount; ++i) {
    const int core = 1 + i / 4 * 3;
    pods += fmt::format("- {{name: pod-{}, containers: [{{{}}}, {{name: proxy, guaranteed: 50m}}]}}\n", i,
                        i % 4 == 0 ? fmt::format("guaranteed: 2, assigned: '{},{}'", core, core + cores)
                                   : "requests: {cpu: 100m, memory: 20Mi}");
  }
  return scene_snapshot(
      {machine.yaml, pods, "{minor: 34, disk: {availableBytes: 60Gi}}",
       fmt::format("config: {{cpuManagerPolicy: static, maxPods: 500, reservedSystemCPUs: '0,{}'}}", cores),
       fmt::format("config: {}", policy.yaml)});
}

// Prints the median and the 99th percentile. True if the median meets the target.
bool measure(const std::function<v1::Fit()>& fit, v1::Fit::Verdict verdict) {
  std::vector<double> micros;
  for (int round = 0; round < kRounds; ++round) {
    const Seconds start = thread_cpu_time();
    const v1::Fit answer = fit();
    micros.push_back((thread_cpu_time() - start).count() * 1e6);
    if (answer.verdict() != verdict) throw std::runtime_error("unexpected answer: " + answer.ShortDebugString());
  }
  std::ranges::sort(micros);
  fmt::print(" {:7.0f} /{:6.0f}", micros[kRounds / 2], micros[kRounds * 99 / 100]);
  return micros[kRounds / 2] < kTargetMicros;
}

bool run_benchmark() {
  const Pod typical = must(read_manifest(kManifest)).pod;
  const Pod too_large = scene_pod("containers: [{guaranteed: 500}]");
  fmt::print("Microseconds of CPU time, median / p99, with {} pods on the node. Target: a median under {}.\n",
             kPodCount, kTargetMicros);
  fmt::print("{:50}{:>16}{:>16}{:>16}\n", "", "admitted", "with parsing", "refused");
  bool met = true;
  for (const Named& machine : kMachines) {
    for (const Named& policy : kPolicies) {
      const Analysis node(busy_node(machine, policy));
      fmt::print("{:20}{:30}", machine.name, policy.name);
      met &= measure([&] { return check_fit(node.facts, typical, {}); }, v1::Fit::FITS);
      met &= measure([&] { return check_fit(node.facts, must(read_manifest(kManifest)).pod, {}); }, v1::Fit::FITS);
      met &= measure([&] { return check_fit(node.facts, too_large, {}); }, v1::Fit::REJECTED);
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
