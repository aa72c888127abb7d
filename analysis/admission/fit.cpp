#include "analysis/admission/fit.h"

#include "analysis/admission/largest.h"
#include "analysis/admission/wording.h"
#include "analysis/fixes/owner.h"
#include "base/text.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// The API server copies overhead from the RuntimeClass, which a node cannot see; a pod that runs with it shows it.
bool fill_overhead(const NodeState& node, Pod& pod) {
  const std::string& name = pod.spec().runtime_class_name();
  if (name.empty() || !pod.overhead.empty()) return true;
  const auto other =
      std::ranges::find_if(node.pods, [&](const PodState& each) { return each.spec().runtime_class_name() == name; });
  if (other != node.pods.end()) pod.overhead = other->overhead;
  return other != node.pods.end();
}

// A source that failed is among the admission's doubts, so these were left out on purpose.
Caveats fit_caveats(const NodeCapacity& node, const PodDemand& demand, const Admission& admission) {
  Caveats caveats;
  const auto assume_about = [&](Source source, const std::string& text) {
    caveats.add(Caveat::assumed(
        source == Source::kPodList ? "the node has no pods" : "nothing that was left out refuses it", text));
  };
  for (const Gap& gap : admission.unchecked) assume_about(gap.source, "what rests on " + gap.in_words());
  for (const auto& [resource, amount] : demand.requests) {
    const ResourceList* all = node.allocatable.get();
    const bool told = all == nullptr || all->has(resource) || (is_hugepages(resource) && all->has(kMemory)) ||
                      (is_extended(resource) && node.node.get() != nullptr);
    if (!told && resource != kPods)
      caveats.add(Caveat::assumed("the node has enough " + resource, resource + ": the node's amount is unknown"));
  }
  if (node.node.get() == nullptr) assume_about(Source::kNode, "the Node's labels, taints and conditions");
  for (const v1::Taint& taint :
       (node.node.get() != nullptr ? *node.node.value().object : v1::Node::default_instance()).spec().taints()) {
    if (taint.effect() != "NoSchedule" || tolerates(*demand.pod.object, taint)) continue;
    caveats.aside(fmt::format("the taint {}: the kubelet ignores it but the scheduler will not", taint.key()));
  }
  if (!demand.disk.writes) caveats.aside("what it will write to disk, beyond its request: not given");
  if (std::ranges::any_of(demand.pod.spec().volumes(), &v1::Volume::has_image))
    caveats.aside("the pull of its image volume, which takes room on imagefs");
  caveats.aside("volumes, sysctls, security settings, LimitRange defaults and the scheduler's own rules");
  return caveats;
}

// One container without equal requests and limits makes the whole pod Burstable.
std::optional<std::string> lost_pinning(const NodeCapacity& node, const PodDemand& demand) {
  const auto is_guaranteed = [](const Container& each) {
    return std::ranges::all_of(std::array{kCpu, kMemory}, [&](std::string_view resource) {
      return each.wanted.limits[resource].positive() && each.wanted.limits[resource] == each.wanted.requests[resource];
    });
  };
  std::vector<std::string> pinned;
  std::vector<std::string> spoilers;
  for (const Container& each : demand.pod.containers) {
    if (!is_guaranteed(each)) spoilers.push_back(each.name());
    if (is_guaranteed(each) && exclusive_cpus_of(each) > 0) pinned.push_back(each.name());
  }
  const AdmissionPolicy* policy = node.policy.get();
  if (pinned.empty() || spoilers.empty() || policy == nullptr || policy->cpu != CpuPolicy::kStatic) return std::nullopt;
  return fmt::format(
      "{} will get no exclusive CPUs: the pod is not Guaranteed until {} has equal requests and limits of CPU and "
      "memory.",
      join_some(pinned, 3), join_some(spoilers, 3));
}

// Where other pods' requests are all that stand in the way, they are what to change, phantom ones first.
std::optional<std::string> blame_requests(const Assessment& facts, const Admission& admission) {
  const auto* short_of =
      admission.refusals.size() == 1 ? std::get_if<reason::OutOf>(admission.refusals.data()) : nullptr;
  if (short_of == nullptr || short_of->resource != kCpu) return std::nullopt;
  const Quantity missing = short_of->amount - short_of->spare;
  if (missing <= facts.capacity.phantoms.cpu) return std::nullopt;
  const auto& held = facts.cpu.held_back;
  if (!held || !admission.free_cpus || missing > held->requested) return std::nullopt;
  return fmt::format("Shared requests hold back whole CPUs: {}. Take {} of them off this node, and the pod fits.",
                     held->holders_text(), missing.str());
}

}  // namespace

v1::Fit::Verdict public_verdict(Verdict verdict) {
  return std::array{v1::Fit::FITS, v1::Fit::AT_RISK, v1::Fit::REJECTED,
                    v1::Fit::UNKNOWN}[static_cast<std::size_t>(verdict)];
}

v1::Fit describe_admission(const NodeCapacity& node, const PodDemand& demand, const Admission& admission) {
  v1::Fit fit;
  fit.set_pod(qualified_name(demand.pod.metadata()));
  fit.set_verdict(public_verdict(admission.verdict()));
  for (const Reason& each : admission.reasons()) {
    const auto [message, fix] = explain_reason(each, node, demand);
    if (std::ranges::count(fit.reasons(), message, &v1::Fit::Reason::message) > 0) continue;
    v1::Fit::Reason& reason = *fit.add_reasons();
    reason.set_code(text_of(each).code);
    reason.set_message(message);
    if (!fix.empty() && !contains(fit.fix(), fix)) fit.set_fix(fit.has_fix() ? fit.fix() + " " + fix : fix);
  }
  for (const auto& [container, place] : admission.placement) {
    if (!admission.refusals.empty()) break;
    if (!place.cpus.empty()) (*fit.mutable_cpus())[container] = place.cpus.str();
    if (place.memory != 0) (*fit.mutable_memory_nodes())[container] = node.cpus.value().machine->ids_of(place.memory);
  }
  if (const auto warning = lost_pinning(node, demand)) fit.add_warnings("Container " + *warning);
  for (const auto& [resource, extra] : node.scheduler_only) {
    const ResourceList* all = node.allocatable.get();
    if (admission.admitted() && extra.positive() && all != nullptr && all->has(resource) &&
        demand.requests[resource].positive() &&
        demand.requests[resource] + node.admitted(resource) + extra > (*all)[resource]) {
      fit.add_warnings(
          fmt::format("The scheduler counts {} more of {} than the kubelet does, and would not send it here.",
                      extra.str(), resource));
    }
  }
  demand.requests.write(*fit.mutable_demand()->mutable_requests());
  fit.mutable_demand()->mutable_requests()->erase(std::string(kPods));
  fit.mutable_demand()->set_qos(kQosNames[qos_of(demand.pod)]);
  *fit.mutable_demand()->mutable_node_selector() = demand.pod.spec().node_selector();
  *fit.mutable_largest() = largest_pod(node, demand);
  const Caveats caveats = fit_caveats(node, demand, admission);
  for (const std::string& each : caveats.assumptions()) fit.add_assumed(each);
  for (const Caveat& each : caveats.all()) fit.add_not_checked(each.text);
  return fit;
}

v1::Fit check_fit(const Assessment& facts, Pod pod, std::optional<std::int64_t> writes_bytes) {
  const bool overhead_known = fill_overhead(facts.node, pod);
  default_pod_level(pod, facts.node.minor);
  const PodDemand demand(std::move(pod), writes_bytes);
  Admission admission = admit(facts.capacity, demand);
  if (!overhead_known) {
    admission.doubts.emplace_back(
        reason::NotModelled{fmt::format("the overhead of RuntimeClass {} is not known: add that object to the file",
                                        demand.pod.spec().runtime_class_name())});
  }
  // Only a directory with no Node may describe one that does not exist yet.
  if (const Gap* gap = facts.capacity.requested.gap();
      gap != nullptr && !gap->failed && facts.node.node.get() != nullptr)
    admission.doubts.emplace_back(*gap);
  v1::Fit fit = describe_admission(facts.capacity, demand, admission);
  if (const auto fix = blame_requests(facts, admission)) fit.set_fix(*fix);
  if (const auto gap = facts.node.gap_of(Source::kGauges); gap && !gap->failed) {
    fit.add_not_checked("the host's use of memory, and memory and PID pressure: " + gap->detail);
    if (fit.assumed().empty()) fit.add_assumed("memory is not short");
  }
  if (facts.node.readings().pods().estimate()) fit.add_not_checked("other pods' exact requests: they are an estimate");
  return fit;
}

std::vector<v1::Fix> fixes_for_fit(const Assessment& facts, const v1::Pod& stated, const PodOwner& owner,
                                   std::optional<std::int64_t> writes_bytes) {
  const auto asked = Pod::parse(stated);
  if (!asked) return {};
  const PodDemand wanted(*asked, writes_bytes);
  auto advice = phantom_advice(facts.capacity, wanted);
  if (!advice) advice = blame_requests(facts, admit(facts.capacity, wanted));
  return led_by(advice, find_fixes({[&](const std::vector<v1::Edit>& edits) -> Trial {
                  v1::Pod edited = stated;
                  auto pod = owner.apply(edits, edited) ? Pod::parse(edited) : Error();
                  if (!pod || !fill_overhead(facts.node, *pod)) return {};
                  default_pod_level(*pod, facts.node.minor);
                  const PodDemand demand(*std::move(pod), writes_bytes);
                  const Admission admission = admit(facts.capacity, demand);
                  if (admission.verdict() == Verdict::kFits) return {.passes = true};
                  return {.remedies = remedies_for(admission.reasons().front(), owner, edited, facts.capacity, demand)};
                }}));
}

}  // namespace headroom
