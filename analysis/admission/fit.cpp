#include "analysis/admission/fit.h"

#include <algorithm>

#include "analysis/admission/attempt.h"
#include "model/names.h"
#include "model/requests.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// The API server copies overhead from the RuntimeClass, which a node cannot see; a pod that runs with it shows it.
bool fill_overhead(const NodeState& node, v1::Pod& pod) {
  if (pod.spec().runtime_class_name().empty() || !pod.spec().overhead().empty()) return true;
  for (const PodState& other : node.pods) {
    if (other.pod->spec().runtime_class_name() != pod.spec().runtime_class_name()) continue;
    *pod.mutable_spec()->mutable_overhead() = other.pod->spec().overhead();
    return true;
  }
  return false;
}

v1::Fit::Largest largest_pod(const Attempt& attempt) {
  const NodeState& node = attempt.node;
  const ResourceList overhead(attempt.pod.spec().overhead());
  const bool open =
      node.spare(kPods).value_or(Quantity::from_value(1)).positive() && pressure_refusals(attempt).empty();
  const auto room = [&](std::string_view resource) -> std::optional<Quantity> {
    const auto spare = node.spare(resource);
    if (!spare) return std::nullopt;
    return open ? std::max(*spare - overhead[resource], Quantity()) : Quantity();
  };
  v1::Fit::Largest largest;
  if (const auto cpu = room(kCpu)) {
    largest.set_cpu_millis(cpu->millis());
    if (node.pool) largest.set_exclusive_cpus(node.pool->largest_container(cpu->millis()));
  }
  // Rounded down: a fraction of a byte is no room.
  const auto bytes = [](Quantity amount) { return amount.value() - (Quantity::from_value(amount.value()) > amount); };
  if (const auto memory = room(kMemory)) largest.set_memory_bytes(bytes(*memory));
  if (const auto storage = room(kEphemeralStorage)) largest.set_ephemeral_storage_bytes(bytes(*storage));
  return largest;
}

void list_unchecked(const Attempt& attempt, bool writes_given, v1::Fit& fit) {
  const NodeState& node = attempt.node;
  if (!node.pods_known()) fit.add_not_checked("other pods' requests: no pods were given");
  if (node.snapshot.pods().estimate()) fit.add_not_checked("other pods' exact requests: they are an estimate");
  if (!node.pool) fit.add_not_checked("exclusive CPUs: no topology or kubelet configuration");
  if (node.pool && !attempt.needs.empty() && node.pool->policy.topology_policy != "none" &&
      (node.pool->policy.prefer_closest_numa || node.pool->policy.align_by_socket)) {
    fit.add_not_checked("the exact CPUs: prefer-closest-numa-nodes or align-by-socket may choose other NUMA nodes");
  }
  for (const auto& [resource, amount] : attempt.requests) {
    if (node.allocatable.has(resource) || (is_hugepages(resource) && node.allocatable.has(kMemory))) continue;
    fit.add_not_checked(node.snapshot.has_node() && is_extended(resource)
                            ? resource + ": not advertised, so the kubelet ignores it but the scheduler will not"
                            : resource + ": the node's amount is unknown");
  }
  if (!node.snapshot.has_node()) fit.add_not_checked("the Node's labels, taints and conditions");
  for (const v1::Taint& taint : node.snapshot.node().spec().taints()) {
    if (taint.effect() != "NoSchedule" || tolerates(attempt.pod, taint)) continue;
    fit.add_not_checked(fmt::format("the taint {}: the kubelet ignores it but the scheduler will not", taint.key()));
  }
  if (!writes_given) fit.add_not_checked("what it will write to disk: not given");
  if (!attempt.report.storage().has_writable_bytes())
    fit.add_not_checked("disk thresholds: the filesystems are unknown");
  fit.add_not_checked("host ports, volumes, sysctls, LimitRange defaults and the scheduler's own rules");
}

struct Judgement {
  v1::Fit::Verdict verdict = v1::Fit::FITS;
  FitReasons reasons;
};

// In the kubelet's order, which decides the reason: pressure, then the CPU Manager, then sums, then labels.
Judgement judge_attempt(const Attempt& attempt, std::optional<std::int64_t> writes_bytes) {
  if (auto found = pressure_refusals(attempt); !found.empty()) return {v1::Fit::REJECTED, found};
  if (auto found = failed_sources(attempt); !found.empty()) return {v1::Fit::UNKNOWN, found};
  FitReasons doubts = unmodelled_choices(attempt);
  if (auto found = cpu_manager_refusals(attempt); !found.empty() && doubts.empty()) return {v1::Fit::REJECTED, found};
  if (auto found = resource_refusals(attempt); !found.empty()) {
    if (!is_critical(attempt.pod)) return {v1::Fit::REJECTED, found};
    doubts.push_back({"NotModelled", found[0].message + "; for a critical pod the kubelet would try to evict others"});
  }
  if (auto found = placement_refusals(attempt); !found.empty()) return {v1::Fit::REJECTED, found};
  for (FitReason& veto : unmodelled_vetoes(attempt)) doubts.push_back(std::move(veto));
  if (const v1::Source* failed = failed_source(attempt.node.snapshot.sources(), source::kFilesystems);
      failed && writes_bytes) {
    doubts.push_back({"SourceFailed", "filesystems could not be read: " + failed->detail()});
  }
  if (!doubts.empty()) return {v1::Fit::UNKNOWN, doubts};
  FitReasons found = risks(attempt, writes_bytes);
  return {found.empty() ? v1::Fit::FITS : v1::Fit::AT_RISK, found};
}

}  // namespace

v1::Fit check_fit(const NodeState& node, const v1::Report& report, v1::Pod pod,
                  std::optional<std::int64_t> writes_bytes) {
  v1::Fit fit;
  fit.set_pod(qualified_name(pod.metadata()));
  pod.clear_status();
  if (!fill_overhead(node, pod)) {
    fit.add_not_checked(
        fmt::format("the overhead of RuntimeClass {}: give it as spec.overhead", pod.spec().runtime_class_name()));
  }
  Attempt attempt{node, report, pod, pod_requests(pod, node.minor)};
  if (node.config().cpu_manager_policy() == "static") attempt.needs = exclusive_needs(pod);
  list_unchecked(attempt, writes_bytes.has_value(), fit);
  attempt.requests.set(kPods, Quantity::from_value(1));
  if (node.pool) attempt.cpus = node.pool->admit(attempt.needs);
  *fit.mutable_largest() = attempt.largest = largest_pod(attempt);

  const Judgement judgement = judge_attempt(attempt, writes_bytes);
  fit.set_verdict(judgement.verdict);
  for (const FitReason& each : judgement.reasons) {
    v1::Fit::Reason& reason = *fit.add_reasons();
    reason.set_code(each.code);
    reason.set_message(each.message);
    if (!each.fix.empty()) fit.set_fix(fit.has_fix() ? fit.fix() + " " + each.fix : each.fix);
  }
  if (judgement.verdict == v1::Fit::FITS || judgement.verdict == v1::Fit::AT_RISK) {
    for (const auto& [container, cpus] : attempt.cpus.cpus) (*fit.mutable_cpus())[container] = cpus.str();
  }
  return fit;
}

}  // namespace headroom
