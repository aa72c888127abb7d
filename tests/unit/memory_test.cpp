// What pods can hold beside the host, whose limit a kill met, and the host's CPU time.
#include "base/units.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

// Of 16 GiB, with 100Mi of them as the threshold. Amounts are in MiB.
std::string node_with(int host, int pods, int kernel, int cache = 0) {
  return fmt::format(R"(
minor: 34
snapshot:
  node: {{status: {{capacity: {{cpu: 8, memory: "16384Mi"}}, allocatable: {{cpu: 8, memory: "16284Mi", pods: 110}}}}}}
  gauges: [{{signal: memory.available, capacity: 16Gi, available: {}Mi, reclaimable: {}Mi}}]
  host:
    memoryAvailableBytes: {}Mi
    podsUnreclaimableBytes: {}Mi
    units: [{{name: hoard.service, unreclaimableBytes: {}Mi}}])",
                     16384 - host - pods - cache, cache, 16384 - host - pods - kernel, pods, host);
}

const std::string kMachine = "machine: {cpus: 8}";

TEST_CASE("the corrected figure is the lesser of the kubelet's view and the kernel's") {
  check_reports(
      {kMachine},
      {
          {"the kubelet evicts first", node_with(2000, 1000, 50),
           "memory: {correctedAllocatableBytes: 14284Mi, hostBytes: 2000Mi, corrections: [{reason: HostUse}]}"},
          {"the kernel kills first", node_with(2000, 1000, 300),
           "memory: {correctedAllocatableBytes: 14084Mi, corrections: [{reason: HostUse}, {reason: KernelMemory}]}"},
          {"page cache takes nothing", node_with(2000, 1000, 50, 9000),
           "{memory: {correctedAllocatableBytes: 14284Mi}, findings: []}"},
          {"it is never above the advertised one", node_with(0, 1000, 0),
           "memory: {correctedAllocatableBytes: 16284Mi, corrections: []}"},
          {"it is absent where nothing was measured", "minor: 34", "memory: {correctedAllocatableBytes: null}"},
      });
}

TEST_CASE("the figure goes by the host's recent high") {
  Timeline timeline;
  timeline.at(0, {kMachine, node_with(3000, 0, 0)});
  CHECK(mismatch(timeline.at(60, {kMachine, node_with(1000, 0, 0)}), "memory: {correctedAllocatableBytes: 13284Mi}") ==
        "");
  v1::Report report;
  for (int seconds = 120; seconds <= 1500; seconds += 60)
    report = timeline.at(seconds, {kMachine, node_with(1000, 0, 0)});
  CHECK(mismatch(report, "memory: {correctedAllocatableBytes: 15284Mi}") == "");
}

TEST_CASE("a pod that fits only the advertised figure is at risk") {
  check_fits({kMachine, node_with(2000, 0, 50)},
             {
                 {"within the corrected", "", "containers: [{requests: {memory: 13Gi}}]", "verdict: FITS"},
                 {"between the two", "", "containers: [{requests: {memory: 15Gi}}]",
                  "{verdict: AT_RISK, reasons: [{code: MemoryOverstated}]}"},
                 {"above both", "", "containers: [{requests: {memory: 16Gi}}]", "verdict: REJECTED"},
             });
}

TEST_CASE("the finding names the host's users, and its fix keeps the settings that it does not change") {
  const Scene scene{kMachine, node_with(2000, 0, 300), "pods: [{containers: [{requests: {memory: 15Gi}}]}]"};
  check_reports(scene,
                {
                    {"who", "", "findings: [{id: ReservationTooSmall, message: ...hoard.service (1.95 GiB)...}]"},
                    {"what is in no unit", "snapshot: {host: {units: [{name: a.service, unreclaimableBytes: 976Mi}]}}",
                     "findings: [{message: ...1.00 GiB is in none of them...}]"},
                    {"the reservation", "config: {systemReserved: {cpu: 500m}}",
                     R"(findings: [{fix: '...`systemReserved: {cpu: "500m", memory: "2200Mi"}`...'}])"},
                    {"the threshold", "config: {evictionHard: {memory.available: '100Mi', nodefs.available: 5%}}",
                     R"(findings: [{fix: '...{memory.available: "300Mi", nodefs.available: "5%"}...'}])"},
                });
}

TEST_CASE("the forecast counts down to the kernel's kill where that comes before the threshold") {
  const auto growing = [](int kernel) {
    Timeline timeline;
    v1::Report report;
    for (int seconds = 0; seconds <= 240; seconds += 15)
      report = timeline.at(seconds, {kMachine, node_with(1000, 10000 + 10 * seconds, kernel)});
    return report;
  };
  CHECK(mismatch(growing(900), "findings: [{id: MemoryPressureForecast, message: ...the kernel has...}]") == "");
  CHECK(growing(900).signals(0).exhaustion().seconds_to_threshold() == doctest::Approx(208).epsilon(0.03));
  CHECK(mismatch(growing(10), "findings: [{id: MemoryPressureForecast, message: ...threshold...}]") == "");
}

const std::string kTwoPods = R"(
pods: [{name: victim, containers: [{}]}, {name: taker, containers: [{}]}])";

std::string counters(const std::string& all, const std::string& victim, const std::string& taker = "") {
  return fmt::format(R"(
snapshot:
  cgroups:
    memoryEvents: {{{}}}
    pods: [{{uid: victim, children: [{{id: app}}], memoryEvents: {{{}}}}}, {{uid: taker, children: [{{id: app}}], {}}}])",
                     all, victim, taker);
}

v1::Report after_kill(const std::string& all, const std::string& victim, const std::string& taker = "") {
  Timeline timeline;
  timeline.at(0, {kMachine, kTwoPods, node_with(1000, 9000, 50), counters("oom: 0", "")});
  return timeline.at(15, {kMachine, kTwoPods, node_with(1000, 9000, 50), counters(all, victim, taker)});
}

TEST_CASE("the counters tell whose limit was met") {
  CHECK(mismatch(after_kill("oom: 1, oomKill: 3", "oom: 1, oomKill: 3, oomGroupKill: 1"),
                 "{findings: [{id: OomKilled, pod: default/victim, cause: ContainerLimit, severity: INFO}], "
                 "oomKills: [{count: 1}]}") == "");
  CHECK(mismatch(after_kill("oom: 1, oomKill: 1", "oom: 1, localOom: 1, oomKill: 1"),
                 "findings: [{cause: PodLimit, severity: INFO}]") == "");
  CHECK(mismatch(after_kill("oom: 1, localOom: 1, oomKill: 1", "oomKill: 1"),
                 "findings: [{cause: PodsCgroup, severity: WARNING}]") == "");
  CHECK(mismatch(after_kill("oomKill: 1", "oomKill: 1"),
                 "findings: [{cause: NodeMemory, severity: WARNING, message: ...was not seen...}]") == "");
  CHECK(mismatch(after_kill("oom: 1, oomKill: 1", ""), "oomKills: [{pod: null, cause: OwnLimit}]") == "");
  CHECK(mismatch(after_kill("oom: 1", "oom: 1"), "oomKills: []") == "");
}

TEST_CASE("a node that ran out names who took the memory, and leaves the victim's limit alone") {
  const v1::Report report = after_kill("oomKill: 1", "oomKill: 1", "peakRiseBytes: 6Gi");
  CHECK(mismatch(report, "findings: [{pod: default/victim, message: ...default/taker took the memory...}]") == "");
  CHECK(report.findings(0).fix().find("limit") == std::string::npos);
}

TEST_CASE("kills from before the agent's first sample are not dated") {
  check_reports({kMachine, kTwoPods}, {{"", counters("oomKill: 1", "oomKill: 1"), "{oomKills: [], findings: []}"}});
}

TEST_CASE("a crash loop is one entry and one finding, which goes an hour after the last kill") {
  Timeline timeline;
  const auto at = [&](int seconds, int kills) {
    const std::string events = fmt::format("oom: {0}, oomKill: {0}", kills);
    return timeline.at(seconds, {kMachine, kTwoPods, counters(events, events)});
  };
  for (int kills = 0; kills < 40; ++kills) at(60 * kills, kills);
  CHECK(mismatch(at(2400, 40), "{oomKills: [{count: 40}], findings: [{severity: WARNING}], incidents: []}") == "");
  CHECK(mismatch(at(6001, 40), "{oomKills: [{count: 40}], findings: []}") == "");
}

TEST_CASE("reserved CPUs are saturated once the host has filled them for minutes") {
  const auto after = [](int until, double host, double reserved) {
    Timeline timeline;
    v1::Report report;
    for (int t = 0; t <= until; t += 15) {
      report = timeline.at(
          t, {kMachine, "config: {cpuManagerPolicy: static, reservedSystemCPUs: 0}",
              fmt::format("snapshot: {{host: {{cpuSeconds: {}, busySeconds: [{}]}}}}", host * t, reserved * t)});
    }
    return report;
  };
  CHECK(mismatch(after(420, 1, 1),
                 "{findings: [{id: ReservedCpusSaturated}], cpu: {hostMillis: 1000, reservedMillis: 1000}}") == "");
  CHECK(mismatch(after(150, 1, 1), "findings: []") == "");
  CHECK(mismatch(after(420, 0.5, 0.5), "findings: []") == "");
  // They are in the shared pool, so these are ordinary pods.
  CHECK(mismatch(after(420, 0.25, 1), "findings: []") == "");
}

TEST_CASE("a container is throttled once it has met its limit often, and for long") {
  const auto periods = [](int all, int throttled) {
    return fmt::format(
        "snapshot: {{cgroups: {{pods: [{{uid: pod, children: [{{id: app, cpuPeriods: {}, "
        "throttledPeriods: {}}}]}}]}}}}",
        all, throttled);
  };
  check_reports({kMachine, "pods: [{containers: [{limits: {cpu: 100m}}]}]"},
                {
                    {"often", periods(1000, 500), "cpu: {throttled: [{pod: default/pod, container: app, share: 0.5}]}"},
                    {"seldom", periods(10000, 500), "cpu: {throttled: []}"},
                    {"while it starts", periods(50, 50), "cpu: {throttled: []}"},
                });
}

}  // namespace
}  // namespace headroom
