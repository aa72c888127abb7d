#include "analysis/restart/preview.h"

#include "analysis/admission/cpu_manager.h"
#include "analysis/analyze.h"
#include "analysis/numa/pools.h"
#include "analysis/restart/faults.h"
#include "analysis/restart/next_readings.h"

namespace headroom {
namespace {

using Preview = v1::NodePreview;

void describe_allocatable(const NodeState& node, const v1::Report& report, Preview::Allocatable& out) {
  const ResourceList& all = node.allocatable;
  if (all.has(kCpu)) out.set_cpu_millis(all[kCpu].millis());
  if (all.has(kMemory)) out.set_memory_bytes(all[kMemory].value());
  if (all.has(kEphemeralStorage)) out.set_ephemeral_storage_bytes(all[kEphemeralStorage].value());
  if (all.has(kPods)) out.set_pods(all[kPods].value());
  for (const auto& [resource, amount] : all) {
    if (is_hugepages(resource) && amount.positive()) (*out.mutable_hugepages())[resource] = amount.value();
  }
  if (report.cpu().has_exclusive_cpus_now()) out.set_exclusive_cpus_left(report.cpu().exclusive_cpus_now());
  if (node.machine.get() == nullptr || node.reserved.get() == nullptr) return;
  const auto& machine = node.machine.value();
  const CpuSet& reserved = node.reserved.value();
  const CpuPool whole{machine, reserved, machine->whole_cores(reserved), machine->online - reserved};
  out.set_exclusive_cpus(exclusive_cpus(whole, node.policy.value().admission, all[kCpu]));
}

// What the kubelet's checks at its start need, and was not read.
std::vector<Gap> start_gaps(const NodeState& node, const KubeletChange& change) {
  std::vector<Gap> gaps;
  const auto next = KubeletPolicy::parse(*change.config);
  const bool needs_machine = !next || !next->reserved_cpus.empty() || next->admission.cpu != CpuPolicy::kNone ||
                             next->admission.memory != MemoryPolicy::kNone ||
                             next->admission.topology != TopologyPolicy::kNone || node.node.get() == nullptr;
  if (const auto gap = node.gap_of(Source::kTopology); gap && needs_machine) gaps.push_back(*gap);
  for (const Source source : {Source::kCheckpoint, Source::kMemoryCheckpoint}) {
    // In a node directory, a manager with no checkpoint has assigned nothing yet.
    const auto gap = change.reboots ? std::nullopt : node.gap_of(source);
    if (gap && (gap->failed || node.readings().origin() != v1::Snapshot::NODE_DIRECTORY)) gaps.push_back(*gap);
  }
  return gaps;
}

// Nothing if the kubelet refuses the configuration itself.
std::optional<KeptCheckpoints> judge_start(const NodeState& node, const KubeletChange& change, Caveats& caveats,
                                           Preview& preview) {
  const std::vector<StartFault> faults = start_faults(NodeState(readings_before_restart(node, change)));
  const std::vector<Gap> gaps = faults.empty() ? start_gaps(node, change) : std::vector<Gap>();
  for (const Gap& gap : gaps) caveats.doubt(fmt::format("whether the kubelet starts, without {}", gap.in_words()));
  if (!faults.empty() || !caveats.doubted()) preview.set_kubelet_starts(faults.empty());
  for (const StartFault& fault : faults) {
    Preview::Reason& reason = *preview.add_reasons();
    reason.set_code(fault.cause);
    reason.set_message(fault.text);
    reason.set_fix(fault.fix);
  }
  if (!std::ranges::all_of(faults, &StartFault::checkpoint)) return std::nullopt;
  const auto is_kept = [&](const char* file) {
    const bool refused =
        std::ranges::any_of(faults, [&](const StartFault& each) { return std::string_view(each.checkpoint) == file; });
    if (refused) preview.add_checkpoints_to_remove(file);
    return !refused && !change.reboots;
  };
  return KeptCheckpoints{is_kept(kCpuCheckpointFile), is_kept(kMemoryCheckpointFile)};
}

NodeCapacity empty_capacity(const NodeState& node, const KubeletChange& change) {
  const Analysis empty(readings_of_empty_node(node, change));
  NodeCapacity capacity = empty.facts.capacity;
  capacity.memory = fresh_memory_pool(empty.node, empty.node.policy.value());
  // A kubelet that has just started knows of no pressure yet.
  capacity.pressure = PressureState();
  capacity.corrected_memory.reset();
  return capacity;
}

void describe_pods(const NodeState& node, const Readmission& readmission, Caveats& caveats, Preview& preview) {
  for (const auto& [pod, admission, why] : readmission.outcomes) {
    if (admission.admitted()) continue;
    if (admission.refusals.empty()) {
      caveats.doubt(fmt::format("whether {} still fits: {}", pod->name, why.message));
      continue;
    }
    preview.add_displaced_pods(pod->name);
    Preview::Reason& reason = *preview.add_reasons();
    reason.set_pod(pod->name);
    reason.set_code(text_of(admission.refusals.front()).code);
    reason.set_message(why.message);
  }
  if (!preview.displaced_pods().empty() && node.pods.size() > 1 &&
      node.pods.front().metadata().creation_timestamp().empty())
    caveats.aside("the pods' ages, which decide who keeps a place: they were not recorded");
  if (const auto gap = node.gap_of(Source::kPodList)) {
    // A directory with no Node may describe one that does not exist yet.
    const std::string what = fmt::format("whether all its pods still fit, without {}", gap->in_words());
    caveats.add(gap->failed || node.node.get() != nullptr ? Caveat::doubt(what)
                                                          : Caveat::assumed("the node has no pods", what));
  }
}

std::vector<v1::Finding> standing_findings(const v1::Report& report) {
  std::vector<v1::Finding> all(report.findings().begin(), report.findings().end());
  all.insert(all.end(), report.pending_findings().begin(), report.pending_findings().end());
  return all;
}

void compare_findings(const v1::Report& report, const Analysis& after, Preview& preview) {
  const std::vector<v1::Finding> now = standing_findings(report);
  const std::vector<v1::Finding> then = standing_findings(after.report);
  const auto is_among = [](const v1::Finding& finding, const std::vector<v1::Finding>& all) {
    return std::ranges::any_of(
        all, [&](const auto& each) { return each.id() == finding.id() && each.pod() == finding.pod(); });
  };
  for (const v1::Finding& each : then) {
    if (!is_among(each, now)) *preview.add_new_findings() = each;
  }
  for (const v1::Finding& each : now) {
    const FindingKind& kind = *std::ranges::find(finding_kinds(), each.id(), &FindingKind::id);
    const bool checked =
        std::ranges::none_of(kind.needs, [&](Source source) { return after.node.gap_of(source).has_value(); });
    const bool cured = preview.kubelet_starts() && std::ranges::count(preview.displaced_pods(), each.pod()) == 0;
    if (checked && cured && !is_among(each, then)) *preview.add_cleared_findings() = each;
  }
}

bool breaks(const Preview& preview) {
  return !preview.reasons().empty() || !preview.dropped_thresholds().empty() ||
         std::ranges::any_of(preview.new_findings(),
                             [](const v1::Finding& each) { return each.severity() >= v1::Finding::WARNING; });
}

}  // namespace

v1::NodePreview::Verdict preview_verdict(Verdict verdict) {
  return verdict == Verdict::kFits ? Preview::SAFE : verdict == Verdict::kUnknown ? Preview::UNKNOWN : Preview::BREAKS;
}

v1::NodePreview preview_restart(const NodeState& node, const v1::Report& report, const KubeletChange& change) {
  Preview preview;
  Caveats caveats = change.caveats;
  preview.set_name(node.readings().node_name());
  describe_allocatable(node, report, *preview.mutable_before());
  if (const auto kept = judge_start(node, change, caveats, preview)) {
    const Readmission readmission = readmit(node, empty_capacity(node, change), *kept);
    describe_pods(node, readmission, caveats, preview);
    const Analysis after(readings_after_restart(node, change, *kept, readmission));
    describe_allocatable(after.node, after.report, *preview.mutable_after());
    compare_findings(report, after, preview);
    for (const auto& [signal, threshold] : sorted(node.readings().kubelet().config().eviction_hard())) {
      // A profile's thresholds are its operator's choice.
      if (!change.topology && !Threshold::is_switched_off(threshold) &&
          !has_key(change.config->eviction_hard(), signal))
        preview.add_dropped_thresholds(signal);
    }
  }
  caveats.write(preview);
  preview.set_verdict(preview_verdict(conclude({breaks(preview), caveats.doubted()})));
  return preview;
}

}  // namespace headroom
