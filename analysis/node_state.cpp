#include "analysis/node_state.h"

#include <unordered_map>

#include "analysis/allocatable.h"
#include "analysis/cpu/assignments.h"
#include "base/units.h"
#include "model/names.h"
#include "model/requests.h"
#include "model/version.h"

namespace headroom {
namespace {

// Why a part of the Snapshot is missing, or out of date.
Gap recorded_gap(const v1::Snapshot& snapshot, Source source) {
  const v1::Source& record = source_record(snapshot.sources(), source);
  return {source, record.detail().empty() ? "not given" : record.detail(), record.state() == v1::Source::FAILED};
}

template <class T>
Known<T> known_from(Source source, Result<T> parsed) {
  if (!parsed) return Gap{source, parsed.error().message, true};
  return *std::move(parsed);
}

Known<Node> node_of(const v1::Snapshot& snapshot) {
  if (!snapshot.has_node() || source_failed(snapshot.sources(), Source::kNode))
    return recorded_gap(snapshot, Source::kNode);
  return known_from(Source::kNode, Node::parse(snapshot.node()));
}

Known<std::shared_ptr<const Machine>> machine_of(const v1::Snapshot& snapshot) {
  if (snapshot.topology().cpus().empty()) return recorded_gap(snapshot, Source::kTopology);
  return std::make_shared<const Machine>(snapshot.topology());
}

Gap edited_gap(const v1::Kubelet& kubelet) {
  return {Source::kKubelet,
          fmt::format("{} was edited after the kubelet started, so it does not show the settings in effect; restart "
                      "the kubelet, or set kubeletUrl",
                      kubelet.edited_path()),
          true};
}

// Whether what the running kubelet has published is what these settings give.
bool is_confirmed(const NodeState& node, const KubeletPolicy& policy) {
  const v1::Snapshot& snapshot = node.readings();
  const v1::KubeletConfiguration& config = snapshot.kubelet().config();
  if (node.node.get() == nullptr || !allocatable_disagreements(node, policy).empty()) return false;
  const auto offered = CpuSet::parse(snapshot.pod_resources().allocatable_cpus());
  return (!snapshot.has_checkpoint() || snapshot.checkpoint().policy_name() == config.cpu_manager_policy()) &&
         (!snapshot.has_memory_checkpoint() ||
          snapshot.memory_checkpoint().policy_name() == config.memory_manager_policy()) &&
         !(offered && offered->meets(policy.reserved_cpus));
}

Known<KubeletPolicy> policy_of(const NodeState& node) {
  const v1::Snapshot& snapshot = node.readings();
  if (!snapshot.has_kubelet()) return recorded_gap(snapshot, Source::kKubelet);
  const v1::Kubelet& kubelet = snapshot.kubelet();
  // A checkpoint of another policy then shows a flag that could not be seen, and there may be more.
  if (const std::string& ran = snapshot.checkpoint().policy_name();
      kubelet.flags_hidden() && !ran.empty() && ran != kubelet.config().cpu_manager_policy()) {
    return Gap{Source::kKubelet, "its command line is erased, and sets more than its files show", true};
  }
  const auto policy = KubeletPolicy::parse(kubelet.config(), kubelet.workload_partitioning());
  // Settings that the Node confirms still serve the forecasts. The source counts as failed either way.
  if (policy && !kubelet.edited_path().empty() && !is_confirmed(node, *policy)) return edited_gap(kubelet);
  return known_from(Source::kKubelet, policy);
}

Known<CpuCheckpoint> checkpoint_of(const v1::Snapshot& snapshot) {
  if (!snapshot.has_checkpoint()) return recorded_gap(snapshot, Source::kCheckpoint);
  const v1::CpuCheckpoint& file = snapshot.checkpoint();
  const Gap damaged{Source::kCheckpoint, file.damage().empty() ? "it holds a bad CPU list" : file.damage(), true};
  const auto shared = CpuSet::parse(file.default_cpus());
  if (!shared || !file.damage().empty()) return damaged;
  CpuCheckpoint checkpoint{*shared};
  for (const v1::CpuCheckpoint::Entry& entry : file.entries()) {
    const auto cpus = CpuSet::parse(entry.cpus());
    if (!cpus) return damaged;
    checkpoint.entries.push_back({&entry, *cpus});
  }
  return checkpoint;
}

// A cgroup that can run anything has at least one CPU, so an empty list was not read.
std::optional<CpuSet> some_cpus(const std::string& list) { return list.empty() ? std::nullopt : CpuSet::parse(list); }

void place_containers(PodState& pod, const v1::Cgroups::Pod& cgroup) {
  pod.cgroup = &cgroup;
  pod.cgroup_cpus = some_cpus(cgroup.effective_cpus());
  for (std::size_t i = 0; i < pod.containers.size(); ++i) {
    const auto child = std::ranges::find(cgroup.children(), pod.containers[i].id(), &v1::Cgroups::Child::id);
    if (child != cgroup.children().end())
      pod.placements[i] = {some_cpus(child->effective_cpus()), some_cpus(child->thread_cpus())};
  }
}

Known<ResourceList> join_pods(NodeState& node) {
  const v1::Snapshot& snapshot = node.readings();
  std::optional<Gap> gap;
  if (!snapshot.has_pods() || (source_failed(snapshot.sources(), Source::kPodList) && !snapshot.pods().estimate())) {
    gap = recorded_gap(snapshot, Source::kPodList);
  }
  ResourceList requested;
  node.pods.reserve(node.listed_pods().size());
  for (const auto& listed : node.listed_pods()) {
    if (is_finished(listed->object)) continue;
    if (!listed->parsed) {
      gap = Gap{Source::kPodList, listed->parsed.error().within(listed->name).message, true};
      continue;
    }
    PodState& pod = node.pods.emplace_back(PodState{*listed->parsed, listed->name, listed->uid});
    pod.requests = node_charge(pod, node.minor);
    pod.placements.resize(pod.containers.size());
    requested.add(pod.requests);
  }
  std::ranges::sort(node.pods, {}, &PodState::name);

  std::unordered_map<std::string_view, PodState*> by_uid;
  for (PodState& pod : node.pods) by_uid[pod.uid] = &pod;
  for (const v1::Cgroups::Pod& cgroup : snapshot.cgroups().pods()) {
    if (const auto pod = by_uid.find(cgroup.uid()); pod != by_uid.end()) place_containers(*pod->second, cgroup);
  }
  for (const v1::DiskUsage::Pod& usage : snapshot.usage().pods()) {
    if (const auto pod = by_uid.find(usage.uid()); pod != by_uid.end()) pod->second->usage = &usage;
  }
  const auto mark_allocated = [&](const auto& entries) {
    for (const auto& entry : entries) {
      if (const auto pod = by_uid.find(entry.pod_uid()); pod != by_uid.end()) pod->second->allocated = true;
    }
  };
  mark_allocated(snapshot.checkpoint().entries());
  mark_allocated(snapshot.memory_checkpoint().blocks());
  mark_allocated(snapshot.device_checkpoint().held());
  if (gap) return *gap;
  return requested;
}

}  // namespace

bool is_running(const PodState& pod) {
  return pod.object->status().phase() == "Running" && pod.metadata().deletion_timestamp().empty();
}

bool is_running_pinned(const PodState& pod) {
  return is_running(pod) && qos_of(pod) == Qos::kGuaranteed && !has_pod_level_resources(pod) &&
         !has_key(pod.metadata().annotations(), kCondensedAnnotation);
}

NodeState::NodeState(Readings source)
    : readings_(std::make_shared<const Readings>(std::move(source))),
      minor(kubernetes_minor(readings().node().status().node_info().kubelet_version())),
      node(node_of(readings())),
      machine(machine_of(readings())),
      policy(policy_of(*this)),
      checkpoint(checkpoint_of(readings())),
      requested(join_pods(*this)),
      reserved(reserved_cpus(*this)),
      pool(Gap()) {
  allocatable = node_allocatable(*this, notes);
  pool = join_assignments(*this);
  for (const v1::Source& record : readings().sources()) {
    if (record.state() == v1::Source::OK && !record.detail().empty()) notes.push_back(record.detail());
  }
  for (const v1::Filesystem& each : readings().filesystems()) {
    if (each.has_quota_available_bytes())
      notes.push_back(fmt::format("A project quota leaves {} for {}. The kubelet does not see it.",
                                  format_bytes(each.quota_available_bytes()), each.path()));
  }
}

std::optional<Gap> NodeState::gap_of(Source source) const {
  const v1::Snapshot& snapshot = readings();
  const auto unless = [&](bool present) {
    return present && !source_failed(snapshot.sources(), source) ? std::nullopt
                                                                 : std::optional(recorded_gap(snapshot, source));
  };
  const auto gap_in = [](const auto& known) {
    return known.gap() == nullptr ? std::nullopt : std::optional(*known.gap());
  };
  switch (source) {
    case Source::kTopology:
      return gap_in(machine);
    case Source::kKubelet:
      return snapshot.kubelet().edited_path().empty() ? gap_in(policy) : edited_gap(snapshot.kubelet());
    case Source::kNode:
      return gap_in(node);
    case Source::kCheckpoint:
      return !checkpoint.failed() && policy.get() != nullptr && policy.value().admission.cpu == CpuPolicy::kNone
                 ? std::nullopt
                 : gap_in(checkpoint);
    case Source::kMemoryCheckpoint:
      if (!snapshot.memory_checkpoint().damage().empty())
        return Gap{source, snapshot.memory_checkpoint().damage(), true};
      return unless(snapshot.has_memory_checkpoint() ||
                    (policy.get() != nullptr && policy.value().admission.memory == MemoryPolicy::kNone));
    case Source::kPodList:
      return snapshot.pods().estimate() ? recorded_gap(snapshot, source) : gap_in(requested);
    case Source::kCgroups:
      return unless(snapshot.has_cgroups());
    case Source::kFilesystems:
      if (auto gap = unless(!snapshot.filesystems().empty())) return gap;
      if (find_filesystem(snapshot, v1::Filesystem::IMAGEFS) != nullptr) return std::nullopt;
      return Gap{source, "it is not known where images are kept", source_failed(snapshot.sources(), Source::kCri)};
    case Source::kGauges:
      return unless(!snapshot.gauges().empty());
    case Source::kUsage:
      if (auto gap = unless(snapshot.has_usage())) return gap;
      if (std::ranges::none_of(snapshot.usage().pods(), &v1::DiskUsage::Pod::incomplete)) return std::nullopt;
      return Gap{source, "some pods' directories are not measured yet"};
    case Source::kAgent:
      return snapshot.origin() == v1::Snapshot::AGENT ? std::nullopt
                                                      : std::optional(Gap{source, "trends need its history"});
    default:
      return unless(true);
  }
}

Instant NodeState::read_at(Source source) const {
  const v1::Source& record = source_record(readings().sources(), source);
  return record.has_read_at() ? to_instant(record.read_at()) : now();
}

std::optional<Quantity> NodeState::spare(std::string_view resource) const {
  if (!allocatable.has(resource) || requested.get() == nullptr) return std::nullopt;
  return allocatable[resource] - requested.value()[resource];
}

Seconds NodeState::horizon() const {
  return readings().horizon_seconds() > 0 ? Seconds(readings().horizon_seconds()) : kDefaultHorizon;
}

Seconds NodeState::settle_time() const {
  return (policy.get() != nullptr ? policy.value().reconcile_period : 10s) + 5s;
}

const PodState* NodeState::find_pod(const std::string& name) const {
  const auto found = std::ranges::lower_bound(pods, name, {}, &PodState::name);
  return found != pods.end() && found->name == name ? &*found : nullptr;
}

const PodState* NodeState::pod_with_uid(std::string_view uid) const {
  const auto found = std::ranges::find(pods, uid, &PodState::uid);
  return found == pods.end() ? nullptr : &*found;
}

}  // namespace headroom
