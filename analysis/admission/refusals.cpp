#include <algorithm>

#include "analysis/admission/attempt.h"
#include "analysis/storage/signals.h"
#include "base/text.h"
#include "base/units.h"
#include "model/requests.h"
#include "model/selectors.h"
#include "model/threshold.h"

namespace headroom {
namespace {

std::vector<std::string> pressure_conditions(const Attempt& attempt) {
  std::vector<std::string> conditions;
  for (const char* type : {"DiskPressure", "PIDPressure", "MemoryPressure"}) {
    // A met threshold is a condition within ten seconds.
    const bool met = std::ranges::any_of(attempt.report.signals(), [&](const v1::Signal& signal) {
      return signal.met() && pressure_condition(signal.name()) == type;
    });
    if (met || condition_holds(attempt.node.snapshot.node().status().conditions(), type)) conditions.emplace_back(type);
  }
  return conditions;
}

// Whether both the CPU Manager and the scheduler's sum would take the pod with one container changed.
bool fits_with(const Attempt& attempt, const CpuPool& pool, std::size_t index, int cpus) {
  std::vector<ExclusiveNeed> needs = attempt.needs;
  needs[index].cpus = cpus;
  if (pool.admit(needs).rejection) return false;
  v1::Pod pod = attempt.pod;
  for (auto* list : {pod.mutable_spec()->mutable_init_containers(), pod.mutable_spec()->mutable_containers()}) {
    for (v1::Container& each : *list) {
      if (each.name() != needs[index].container) continue;
      (*each.mutable_resources()->mutable_requests())[std::string(kCpu)] = std::to_string(cpus);
    }
  }
  const auto spare = attempt.node.spare(kCpu);
  return !spare || pod_requests(pod, attempt.node.minor)[kCpu] <= *spare;
}

std::string emulator_thread_advice(const Attempt& attempt, const ExclusiveNeed& need, int step) {
  const bool vm = is_vm_launcher(attempt.pod) || need.container == "compute";
  if (!vm || step != 2 || need.cpus % 2 == 0) return "";
  return " For a KubeVirt VM the odd CPU is the isolated emulator thread: the annotation "
         "alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity (feature gate AlignCPUs) rounds it up.";
}

// The nearest size of the container at fault, or else of the largest, with which the pod is admitted.
std::string resize_advice(const Attempt& attempt, const CpuPool& pool, const std::string& container) {
  constexpr int kMostTries = 6;
  auto need = std::ranges::find(attempt.needs, container, &ExclusiveNeed::container);
  if (need == attempt.needs.end()) need = std::ranges::max_element(attempt.needs, {}, &ExclusiveNeed::cpus);
  const int step = pool.step();
  std::vector<int> sizes;
  if (need->cpus % step != 0) sizes.push_back((need->cpus / step + 1) * step);
  const int below = std::min((need->cpus - 1) / step * step, attempt.largest.exclusive_cpus());
  for (int cpus = below; cpus > 0 && sizes.size() < kMostTries; cpus -= step) sizes.push_back(cpus);
  const std::string vm = emulator_thread_advice(attempt, *need, step);
  for (const int cpus : sizes) {
    if (!fits_with(attempt, pool, static_cast<std::size_t>(need - attempt.needs.begin()), cpus)) continue;
    return fmt::format("Give container {} {} instead of {}.{}", need->container, count_of(cpus, "CPU"), need->cpus, vm);
  }
  return fmt::format("Free exclusive CPUs on this node, or use another: one container can get at most {} here.{}",
                     attempt.largest.exclusive_cpus(), vm);
}

std::string shortage_advice(const Attempt& attempt, const std::string& resource, Quantity spare) {
  const Quantity missing = attempt.requests[resource] - spare;
  if (resource == kPods) return "Remove a pod from this node, or raise maxPods.";
  if (resource == kCpu && missing.millis() <= attempt.report.cpu().phantom_millis()) {
    std::vector<std::string> pods;
    for (const auto& each : attempt.report.cpu().corrections()) {
      if (each.millis() > 0) pods.push_back(each.pod());
    }
    return fmt::format("Mend the phantom requests of {}: without them the pod fits.", join_some(pods, 4));
  }
  if (resource == kCpu && attempt.node.pool && !attempt.needs.empty()) {
    return resize_advice(attempt, *attempt.node.pool, "");
  }
  return fmt::format("Lower its {} request by {}, or free that much on the node.", resource, missing.str());
}

}  // namespace

FitReasons pressure_refusals(const Attempt& attempt) {
  const std::vector<std::string> conditions = pressure_conditions(attempt);
  if (conditions.empty() || is_critical(attempt.pod)) return {};
  if (conditions.front() == "MemoryPressure") {
    v1::Taint taint;
    taint.set_key("node.kubernetes.io/memory-pressure");
    taint.set_effect("NoSchedule");
    if (qos_of(attempt.pod) != Qos::kBestEffort || tolerates(attempt.pod, taint)) return {};
  }
  return {{"Evicted", "the node has the condition " + join(conditions),
           "Relieve the pressure and wait for evictionPressureTransitionPeriod, or use another node."}};
}

FitReasons cpu_manager_refusals(const Attempt& attempt) {
  if (!attempt.cpus.rejection || !attempt.node.pool) return {};
  const CpuRejection& rejection = *attempt.cpus.rejection;
  return {{rejection.code, rejection.message, resize_advice(attempt, *attempt.node.pool, rejection.container)}};
}

FitReasons resource_refusals(const Attempt& attempt) {
  std::vector<std::string> order{std::string(kPods), std::string(kCpu), std::string(kMemory),
                                 std::string(kEphemeralStorage)};
  for (const auto& [resource, amount] : attempt.requests) {
    if (std::ranges::find(order, resource) == order.end()) order.push_back(resource);
  }
  FitReasons reasons;
  for (const std::string& resource : order) {
    auto spare = attempt.node.spare(resource);
    // Where memory is known, so are the huge pages: a size that is not listed is not there.
    if (!spare && is_hugepages(resource) && attempt.node.allocatable.has(kMemory)) spare = Quantity();
    const Quantity request = attempt.requests[resource];
    if (!spare || !request.positive() || request <= *spare) continue;
    reasons.push_back({"OutOf" + resource,
                       fmt::format("it needs {} of {}, and {} is left of {}", request.str(), resource,
                                   std::max(*spare, Quantity()).str(), attempt.node.allocatable[resource].str()),
                       shortage_advice(attempt, resource, *spare)});
  }
  return reasons;
}

FitReasons placement_refusals(const Attempt& attempt) {
  if (!attempt.node.snapshot.has_node()) return {};
  const v1::Node& node = attempt.node.snapshot.node();
  if (!matches_node(attempt.pod, node)) {
    return {{"NodeAffinity", "its nodeSelector or node affinity does not match this node",
             "Change the selector, or label the node."}};
  }
  for (const v1::Taint& taint : node.spec().taints()) {
    if (taint.effect() != "NoExecute" || is_static(attempt.pod) || tolerates(attempt.pod, taint)) continue;
    return {{"TaintToleration", fmt::format("it does not tolerate the taint {}:NoExecute", taint.key()),
             "Add a toleration, or remove the taint."}};
  }
  return {};
}

}  // namespace headroom
