// Less knowledge must never give a better answer.
#include "analysis/admission/fit.h"
#include "analysis/admission/wording.h"
#include "base/document/json.h"
#include "collect/capture.h"
#include "collect/sources.h"
#include "model/names.h"
#include "summary/read_back.h"
#include "tests/support/random.h"

namespace headroom {
namespace {

// As the live collector leaves a Snapshot when that reader fails.
v1::Snapshot knocked_out(v1::Snapshot snapshot, Source source) {
  const std::map<Source, const char*> fields{{Source::kTopology, "topology"},
                                             {Source::kKubelet, "kubelet"},
                                             {Source::kCheckpoint, "checkpoint"},
                                             {Source::kMemoryCheckpoint, "memory_checkpoint"},
                                             {Source::kDeviceCheckpoint, "device_checkpoint"},
                                             {Source::kPodResources, "pod_resources"},
                                             {Source::kCri, "runtime"},
                                             {Source::kCgroups, "cgroups"},
                                             {Source::kPodList, "pods"},
                                             {Source::kFilesystems, "filesystems"},
                                             {Source::kGauges, "gauges"},
                                             {Source::kUsage, "usage"}};
  if (fields.contains(source))
    v1::Snapshot::GetReflection()->ClearField(&snapshot,
                                              v1::Snapshot::descriptor()->FindFieldByName(fields.at(source)));
  record_source(snapshot, source, failure("knocked out"));
  return snapshot;
}

std::string any_troubles() {
  std::string yaml = "pods:\n";
  for (const char* pod :
       {"{name: pinned, containers: [{requests: {cpu: 200m}, cpuset: 0}]}",
        "{name: writer, containers: [{layer: 9Gi, cpuset: 0-1}]}",
        "{name: modest, priority: 5, containers: [{logs: 1Gi, limits: {ephemeral-storage: 500Mi}, cpuset: 0-1}]}"}) {
    if (any_between(0, 1) == 1) yaml += fmt::format("- {}\n", pod);
  }
  yaml += fmt::format("snapshot: {{gauges: [{{signal: memory.available, capacity: 64Gi, available: {}}}]}}",
                      any_choice({"30Gi", "30Gi", "50Mi"}));
  RC_LOG(yaml);
  return yaml;
}

std::set<std::string> pods_named(const Analysis& analysis) {
  std::set<std::string> names;
  for (const TrackedFinding& finding : analysis.finding_set.findings) {
    for (const std::string& pod : {finding.pod, finding.culprit, finding.victim}) {
      if (!pod.empty()) names.insert(std::string(finding.kind->id) + " " + pod);
    }
  }
  if (!analysis.report.storage().eviction_order().empty())
    names.insert("first " + analysis.report.storage().eviction_order(0));
  return names;
}

NodeCapacity as_published(const Analysis& analysis) {
  const Node node = published_node(analysis);
  AdmissionReader reader;
  return published_capacity(node, read_report(node, kPublishedAt), reader);
}

Source any_source() { return static_cast<Source>(any_between(0, static_cast<int>(Source::kUsage))); }

TEST_CASE("a node's annotation gives its Snapshot's verdict, or UNKNOWN") {
  int told = 0;
  check_property([&] {
    const Analysis whole(any_busy_node(any_troubles()));
    const bool damaged = any_between(0, 2) == 0;
    const Analysis seen(damaged ? knocked_out(whole.node.capture(), any_source()) : whole.node.capture());
    NodeCapacity published = as_published(seen);
    published.requested = whole.node.requested;
    for (int i = 0; i < 4; ++i) {
      const PodDemand demand(any_pod(), any_between(0, 1) == 0 ? std::nullopt : std::optional(any_wide(0, 30 * kGiB)));
      const Admission direct = admit(whole.facts.capacity, demand);
      const Admission remote = admit(published, demand);
      if (remote.verdict() == Verdict::kUnknown && damaged) continue;
      ++told;
      RC_ASSERT(public_verdict(remote.verdict()) == public_verdict(direct.verdict()));
      if (damaged || direct.reasons().empty()) continue;
      RC_ASSERT(text_of(remote.reasons().front()).code == text_of(direct.reasons().front()).code);
      RC_ASSERT(remote.free_cpus.value_or(CpuSet()).str() == direct.free_cpus.value_or(CpuSet()).str());
    }
  });
  CHECK(told > 400);
}

TEST_CASE("a source that fails brings no all-clear, names no new pod, and clears no condition") {
  check_property([] {
    const Analysis whole(any_busy_node(any_troubles()));
    const PodDemand demand(any_pod(), any_wide(0, 30 * kGiB));
    const Verdict verdict = admit(whole.facts.capacity, demand).verdict();
    for (int number = 0; number <= static_cast<int>(Source::kUsage); ++number) {
      RC_LOG(kSourceNames[static_cast<Source>(number)]);
      const Analysis partial(knocked_out(whole.node.capture(), static_cast<Source>(number)));
      const Verdict without = admit(partial.facts.capacity, demand).verdict();
      RC_ASSERT(without == verdict || without == Verdict::kUnknown);
      RC_ASSERT(std::ranges::includes(pods_named(whole), pods_named(partial)));
      for (std::size_t i = 0; i < whole.finding_set.conditions.size(); ++i) {
        using Status = ConditionState::Status;
        RC_ASSERT(whole.finding_set.conditions[i].status != Status::kTrue ||
                  partial.finding_set.conditions[i].status != Status::kFalse);
      }
    }
  });
}

TEST_CASE("a source that is left out brings no better verdict unsaid, and a failed one is never shown as sound") {
  check_property([] {
    const Analysis whole(any_busy_node(any_troubles()));
    const Pod pod = any_pod();
    const v1::Fit known = check_fit(whole.facts, pod, std::nullopt);
    const Source source = any_source();
    v1::Snapshot fewer = knocked_out(whole.node.capture(), source);
    record_source(fewer, source, absence("left out"));
    const Analysis partial(fewer);
    const v1::Fit fit = check_fit(partial.facts, pod, std::nullopt);
    const auto is_new = [&](const std::string& each) { return std::ranges::count(known.not_checked(), each) == 0; };
    RC_ASSERT(fit.verdict() != v1::Fit::FITS || known.verdict() == v1::Fit::FITS ||
              (!fit.assumed().empty() && std::ranges::any_of(fit.not_checked(), is_new)));
    for (const Gap& gap : partial.facts.gaps())
      RC_ASSERT(!gap.failed || source_record(partial.report.sources(), gap.source).state() != v1::Source::OK);
  });
}

TEST_CASE("a capture replays to the same report") {
  check_property([] {
    v1::Snapshot snapshot = any_busy_node(any_troubles());
    snapshot.set_format_version(kSnapshotFormat);
    record_source(snapshot, Source::kTopology, {});
    const Analysis sample(snapshot);
    const Analysis replay(must(decode_capture(encode_capture(sample.node.capture()))));
    RC_ASSERT(to_json(replay.report, JsonStyle::kCompact) == to_json(sample.report, JsonStyle::kCompact));
  });
}

TEST_CASE("a resize that was not granted changes neither a pod's CPUs nor its memory limit") {
  const std::string status =
      "status: {phase: Running, containerStatuses: [{name: app, containerID: app, allocatedResources: "
      "{cpu: 500m, memory: 256Mi}, resources: {limits: {cpu: 500m, memory: 256Mi}}}]}";
  v1::Snapshot snapshot =
      scene_snapshot({"machine: {cpus: 8}\nconfig: {cpuManagerPolicy: static, reservedSystemCPUs: '0'}",
                      "pods: [{name: db, containers: [{limits: {cpu: 1, memory: 1Gi}}]}]"});
  merge_yaml(status, *snapshot.mutable_pods()->mutable_items(0));
  merge_yaml("cgroups: {pods: [{uid: db, children: [{id: app, unreclaimableBytes: 267386880}]}]}", snapshot);
  CHECK(mismatch(report_of(snapshot), "{cpu: {exclusiveCpusNow: 6}, findings: [{id: MemoryLimitForecast}]}") == "");
}

}  // namespace
}  // namespace headroom
