#include "agent/conditions.h"

#include <algorithm>

#include "analysis/storage/pressure.h"
#include "base/text.h"
#include "base/units.h"
#include "model/names.h"
#include "model/pod.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

bool misaccounts_cpus(const v1::Finding& each) {
  return each.id() == finding::kPhantomCpuRequest || each.id() == finding::kLeakedInitCpus;
}

std::vector<std::string> failed_among(const v1::Report& report, std::initializer_list<const char*> names) {
  std::vector<std::string> failed;
  for (const char* name : names) {
    if (failed_source(report.sources(), name) != nullptr) failed.emplace_back(name);
  }
  return failed;
}

NodeCondition source_failure(const char* type, const std::vector<std::string>& failed) {
  return {type, "Unknown", "SourceFailed", fmt::format("Could not read: {}.", join(failed))};
}

const v1::Finding* disk_finding(const v1::Report& report) {
  const auto found = std::ranges::find(report.findings(), finding::kDiskPressureForecast, &v1::Finding::id);
  return found == report.findings().end() ? nullptr : &*found;
}

}  // namespace

std::optional<NodeCondition> cpu_condition(const v1::Report& report) {
  std::map<std::string, std::vector<std::string>, std::greater<>> pods;
  for (const v1::Finding& each : report.findings()) {
    if (misaccounts_cpus(each)) pods[each.id()].push_back(each.pod());
  }
  if (!pods.empty()) {
    std::vector<std::string> sentences;
    sentences.reserve(pods.size());
    for (const auto& [id, names] : pods) {
      sentences.push_back(fmt::format("{}: {}.",
                                      id == finding::kPhantomCpuRequest
                                          ? "Confined to reserved CPUs but charged for others"
                                          : "Holding an init container's CPUs without being charged",
                                      join_some(names, 10)));
    }
    return NodeCondition{kCpuCondition, "True", pods.begin()->first, join(sentences, " ")};
  }
  if (std::ranges::any_of(report.pending_findings(), misaccounts_cpus)) return std::nullopt;
  const auto failed = failed_among(
      report, {source::kTopology, source::kKubelet, source::kPodList, source::kCheckpoint, source::kCgroups});
  if (!failed.empty()) return source_failure(kCpuCondition, failed);
  if (!report.cpu().has_phantom_millis() || report.estimate()) {
    return NodeCondition{kCpuCondition, "Unknown", "PlacementUnknown", "It is not known where pods run."};
  }
  return NodeCondition{kCpuCondition, "False", "RequestsAccounted", "Every CPU request is charged where its pod runs."};
}

NodeCondition disk_condition(const v1::Report& report) {
  // No countdown: each change of the message goes to every watcher of Nodes.
  const std::string horizon = format_duration(report.horizon_seconds());
  if (const v1::Signal* signal = most_urgent_disk_signal(report);
      signal != nullptr && disk_finding(report) != nullptr) {
    std::string message = signal->met()
                              ? fmt::format("{} is below its eviction threshold.", signal->name())
                              : fmt::format("{} will meet its eviction threshold within {}.", signal->name(), horizon);
    if (!signal->drivers().empty()) message += fmt::format(" Filling the disk: {}.", signal->drivers(0));
    if (!signal->eviction_order().empty())
      message += fmt::format(" First to be evicted: {}.", signal->eviction_order(0));
    return {kDiskCondition, "True", signal->met() ? "ThresholdMet" : "ThresholdAhead", message};
  }
  const auto failed = failed_among(report, {source::kKubelet, source::kFilesystems});
  if (!failed.empty()) return source_failure(kDiskCondition, failed);
  if (!report.storage().has_writable_bytes())
    return {kDiskCondition, "Unknown", "FilesystemsUnknown", "It is not known where images are kept."};
  return {kDiskCondition, "False", "NoPressureForecast",
          fmt::format("No disk threshold is forecast to be met within {}.", horizon)};
}

std::optional<std::int64_t> advertised_exclusive_cpus(const NodeSample& sample) {
  if (!sample.report().cpu().has_exclusive_cpus_now() || sample.report().estimate()) return std::nullopt;
  return (Quantity::from_value(sample.report().cpu().exclusive_cpus_now()) +
          sample.node.requested[kExclusiveCpusResource])
      .value();
}

std::vector<NodeEvent> wanted_events(const NodeSample& sample) {
  const v1::Report& report = sample.report();
  std::vector<NodeEvent> events;
  // An estimate does not have the UIDs that the API server knows.
  if (report.estimate()) return events;
  const auto add = [&](const std::string& reason, const std::string& pod, const std::string& note) {
    const auto state = std::ranges::lower_bound(sample.node.pods, pod, {}, &PodState::name);
    const bool of_pod = state != sample.node.pods.end() && state->name == pod;
    const v1::ObjectMeta& subject = of_pod ? state->pod->metadata() : sample.snapshot.node().metadata();
    events.push_back(
        {reason, note, of_pod ? "Pod" : "Node", std::string(namespace_of(subject)), subject.name(), subject.uid()});
  };
  // A forecast comes first: it will not wait for the write budget.
  if (const v1::Signal* signal = most_urgent_disk_signal(report);
      signal != nullptr && disk_finding(report) != nullptr) {
    const std::string& message = disk_finding(report)->message();
    add(finding::kDiskPressureForecast, signal->drivers().empty() ? "" : signal->drivers(0), message);
    if (!signal->eviction_order().empty()) add("EvictionForecast", signal->eviction_order(0), message);
  }
  for (const v1::Finding& each : report.findings()) {
    if (each.severity() != v1::Finding::INFO && each.id() != finding::kDiskPressureForecast)
      add(each.id(), each.pod(), each.message() + " " + each.fix());
  }
  return events;
}

// Through the core API: a node's own identity may not create Events in events.k8s.io.
ApiRequest event_request(const NodeEvent& event, const std::string& node_name, double now) {
  const std::string subject =
      fmt::format(R"({{"apiVersion":"v1","kind":"{}","name":{},"uid":{}{}}})", event.kind, json_string(event.name),
                  json_string(event.uid), event.kind == "Pod" ? R"(,"namespace":)" + json_string(event.space) : "");
  return {fmt::format("/api/v1/namespaces/{}/events", url_escape(event.space)), "POST", "application/json",
          fmt::format(R"({{"apiVersion":"v1","kind":"Event","metadata":{{"generateName":"headroom-"}},)"
                      R"("type":"Warning","reason":{0},"message":{1},"involvedObject":{2},)"
                      R"("count":1,"firstTimestamp":"{3}","lastTimestamp":"{3}",)"
                      R"("source":{{"component":"headroomd","host":{4}}},)"
                      R"("reportingComponent":"headroom.internal/agent","reportingInstance":{4}}})",
                      json_string(event.reason), json_string(shorten(printable(event.note), 1000)), subject,
                      format_instant(now), json_string(shorten(node_name, 120)))};
}

}  // namespace headroom
