#include "analysis/fixes/findings.h"

#include "analysis/analyze.h"
#include "analysis/fixes/owner.h"
#include "analysis/restart/preview.h"
#include "base/document/json.h"
#include "model/round_amounts.h"

namespace headroom {
namespace {

// One finding, on the node as it is.
struct Ailment {
  const PodState* pod() const { return node.node.find_pod(finding.pod()); }

  const Analysis& node;
  const v1::Finding& finding;
};

std::vector<Remedy> drop_phantom_request(const Ailment& ailment) {
  const PodState* pod = ailment.pod();
  const auto owner = pod != nullptr ? PodOwner::of(*pod->object) : std::nullopt;
  if (!owner || owner->is_vm() || ailment.finding.cause() != "PinnedFromOutside") return {};
  JsonValue operations = JsonValue::array();
  for (const Container& container : pod->containers) {
    v1::Resources resources = container.spec->resources();
    if (resources.mutable_requests()->erase("cpu") + resources.mutable_limits()->erase("cpu") == 0) continue;
    for (JsonValue& each : set_resources(*pod->object, container.name(), resources))
      operations.push_back(std::move(each));
  }
  return {owner->remedy(fmt::format("Remove the CPU request of {} from {}, which runs only on reserved CPUs.",
                                    pod->requests[kCpu].str(), owner->title()),
                        operations, {"On a node where nothing pins it, it would run with no share of the CPUs."})};
}

// Half as much again as the most that it was seen to hold, which for a container that was killed is its limit.
std::vector<Remedy> raise_memory_limit(const Ailment& ailment) {
  const PodState* pod = ailment.pod();
  const auto owner = pod != nullptr ? PodOwner::of(*pod->object) : std::nullopt;
  if (!owner || owner->is_vm()) return {};
  const auto container = pod->containers.size() == 1
                             ? pod->containers.begin()
                             : std::ranges::find(pod->containers, ailment.finding.container(), &Container::name);
  if (container == pod->containers.end() || !container->wanted.limits[kMemory].positive()) return {};
  const Quantity limit = container->wanted.limits[kMemory];
  const Quantity raised = round_up(kMemory, limit + Quantity::from_value(limit.value() / 2));
  v1::Resources resources = container->spec->resources();
  (*resources.mutable_limits())["memory"] = raised.str();
  if (container->wanted.requests[kMemory] == limit) (*resources.mutable_requests())["memory"] = raised.str();
  return {owner->remedy(fmt::format("Raise the memory limit of container {} from {} to {}.", container->name(),
                                    describe_amount(kMemory, limit), raised.str()),
                        set_resources(*pod->object, container->name(), resources),
                        {"If it leaks, this only buys time."})};
}

std::vector<Remedy> reserve_memory(const Ailment& ailment) {
  const Assessment& facts = ailment.node.facts;
  const AdvisedReservation advised = advise_reservation(facts.node, facts.signals, facts.memory.get());
  JsonValue settings{{"evictionHard", {{"memory.available", advised.threshold}}}};
  if (!advised.system_reserved.empty()) settings["systemReserved"]["memory"] = advised.system_reserved;
  return {{Disruption::kKubelet,
           fmt::format("Set {}memory.available in evictionHard to {}.",
                       advised.system_reserved.empty()
                           ? ""
                           : fmt::format("the memory in systemReserved to {}, and ", advised.system_reserved),
                       advised.threshold),
           {drop_in_edit(facts.node.readings().node_name(), settings)},
           {"The kubelet has to restart, and the node then offers pods less memory."}}};
}

using Remedies = std::vector<Remedy> (*)(const Ailment&);

Remedies remedies_of(const v1::Finding& finding) {
  const std::string& id = finding.id();
  if (id == kPhantomCpuRequest) return drop_phantom_request;
  if (id == "MemoryLimitForecast" ||
      (id == "OomKilled" && finding.cause() == kOomCauseNames[OomCause::kContainerLimit]))
    return raise_memory_limit;
  return id == "ReservationTooSmall" || id == "NoMemoryThreshold" ? reserve_memory : nullptr;
}

// The node once some edits have been applied, and their pods made anew.
class FindingTrial {
 public:
  explicit FindingTrial(const Ailment& ailment) : ailment_(ailment), snapshot_(ailment.node.node.capture()) {}

  Trial run(const std::vector<v1::Edit>& edits) && {
    if (edits.empty()) return {.remedies = remedies_of(ailment_.finding)(ailment_)};
    for (const v1::Edit& edit : edits) {
      if (edit.evict()) forget_pod(edit);
    }
    return edits.front().kind() == kKubeletKind ? restart_kubelet(edits.front()) : replace_pod(edits);
  }

 private:
  void forget_pod(const v1::Edit& edit) {
    for (v1::Pod& pod : *snapshot_.mutable_pods()->mutable_items()) {
      if (pod.metadata().name() == edit.name() && namespace_of(pod.metadata()) == edit.namespace_())
        pod.mutable_status()->set_phase("Succeeded");
    }
  }

  Trial restart_kubelet(const v1::Edit& edit) const {
    constexpr int kMostEvicted = 5;
    v1::KubeletConfiguration config = snapshot_.kubelet().config();
    if (!decode_document(edit.patch(), config)) return {};
    const Analysis before(snapshot_);
    const v1::NodePreview preview = preview_restart(before.node, ailment_.node.report, {config});
    if (preview.verdict() == v1::NodePreview::SAFE)
      return {.passes = std::ranges::count(preview.cleared_findings(), ailment_.finding.id(), &v1::Finding::id) > 0};
    if (preview.displaced_pods().empty() || preview.displaced_pods_size() > kMostEvicted) return {};
    Remedy evict{Disruption::kOtherPods,
                 fmt::format("First evict {}, for which there would be no room.",
                             join({preview.displaced_pods().begin(), preview.displaced_pods().end()}, " and ")),
                 {},
                 {"Cordon the node until its kubelet has restarted, and check with `headroom drain` that those pods "
                  "fit elsewhere."}};
    for (const std::string& name : preview.displaced_pods()) {
      const PodState& pod = *before.node.find_pod(name);
      const auto owner = PodOwner::of(*pod.object);
      if (!owner || owner->kind == "Pod" || owner->kind == "DaemonSet" || is_critical(*pod.object)) return {};
      evict.edits.push_back(evict_edit(pod.metadata()));
    }
    return {.remedies = {evict}};
  }

  Trial replace_pod(const std::vector<v1::Edit>& edits) {
    const v1::Finding& finding = ailment_.finding;
    const PodState& old = *ailment_.pod();
    v1::Pod& pod = *std::ranges::find(*snapshot_.mutable_pods()->mutable_items(), old.uid, uid_on_node);
    if (!PodOwner::of(pod)->apply(edits, pod)) return {};
    for (v1::ContainerStatus& status : *pod.mutable_status()->mutable_container_statuses()) {
      status.clear_resources();
      status.clear_allocated_resources();
    }
    // The new pod has not been killed, and its growth has yet to be seen.
    auto& kills = *snapshot_.mutable_history()->mutable_oom_kills();
    kills.erase(std::remove_if(kills.begin(), kills.end(),
                               [&](const v1::OomKill& each) { return each.pod() == finding.pod(); }),
                kills.end());
    for (v1::Cgroups::Pod& cgroup : *snapshot_.mutable_cgroups()->mutable_pods()) {
      if (cgroup.uid() == old.uid) cgroup.clear_memory_events();
    }
    const Analysis after(snapshot_);
    const auto stands_before = [&](const TrackedFinding& each) {
      return std::ranges::any_of(ailment_.node.finding_set.findings, [&](const TrackedFinding& was) {
        return was.kind == each.kind && was.pod == each.pod;
      });
    };
    const auto is_against = [&](const TrackedFinding& each) {
      return (each.kind->id == finding.id() && each.pod == finding.pod()) || !stands_before(each);
    };
    return {.passes = after.node.spare(kMemory) >= Quantity() &&
                      std::ranges::none_of(after.finding_set.findings, is_against)};
  }

  const Ailment& ailment_;
  v1::Snapshot snapshot_;
};

}  // namespace

bool has_fixable_finding(const v1::Report& report) {
  return std::ranges::any_of(report.findings(), [](const v1::Finding& each) { return remedies_of(each) != nullptr; });
}

void add_fixes(const v1::Snapshot& snapshot, v1::Report& report) {
  // Each trial analyses the whole node.
  int searches_left = 10;
  const Analysis node(snapshot);
  for (v1::Finding& finding : *report.mutable_findings()) {
    if (remedies_of(finding) == nullptr || searches_left-- <= 0) continue;
    const Ailment ailment{node, finding};
    set_fixes(find_fixes({[&](const std::vector<v1::Edit>& edits) { return FindingTrial(ailment).run(edits); }}),
              finding);
  }
}

}  // namespace headroom
