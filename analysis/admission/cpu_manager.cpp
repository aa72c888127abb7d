#include "analysis/admission/cpu_manager.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/admission/cpu_pick.h"
#include "analysis/admission/numa_hint.h"
#include "base/text.h"
#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

using Role = PodContainer::Role;

int peak_need(const std::vector<ExclusiveNeed>& needs) {
  int lasting = 0;
  int peak = 0;
  for (const ExclusiveNeed& need : needs) {
    peak = std::max(peak, lasting + need.cpus);
    if (need.role != Role::kInit) lasting += need.cpus;
  }
  return peak;
}

CpuRejection misaligned(const CpuPool& pool, const CpuSet& free, const std::string& container, int cpus) {
  std::vector<std::string> by_node;
  by_node.reserve(pool.machine.numa_nodes.size());
  for (const CpuGroup& node : pool.machine.numa_nodes) by_node.push_back(std::to_string(node.cpus.count_in(free)));
  return {kTopologyAffinityError,
          fmt::format("{} needs {} on {}, and the NUMA nodes have {} free",
                      container.empty() ? "the pod" : "container " + container, count_of(cpus, "CPU"),
                      pool.policy.topology_policy == "restricted" ? "as few NUMA nodes as could ever hold them"
                                                                  : "one NUMA node",
                      join(by_node, " + ")),
          container};
}

std::optional<CpuRejection> check_whole_cores(const CpuPool& pool, int free_on_whole_cores, const ExclusiveNeed& need) {
  const auto refusal = [&](const std::string& why) {
    return CpuRejection{kSmtAlignmentError,
                        fmt::format("container {} asks for {}, and with full-pcpus-only {}", need.container,
                                    count_of(need.cpus, "CPU"), why),
                        need.container};
  };
  if (!pool.policy.full_pcpus_only) return std::nullopt;
  if (need.cpus % pool.step() != 0) return refusal(fmt::format("that must be a multiple of {}", pool.step()));
  if (need.cpus > free_on_whole_cores) return refusal(fmt::format("only {} can be had", free_on_whole_cores));
  return std::nullopt;
}

// From the aligned CPUs first, then from the rest.
std::optional<CpuSet> pick_aligned(const CpuPool& pool, const CpuSet& candidates, CpuSet aligned, int count) {
  if (pool.policy.align_by_socket) {
    for (const CpuGroup& socket : pool.machine.sockets) {
      if (socket.cpus.meets(aligned)) aligned |= socket.cpus;
    }
  }
  aligned &= candidates;
  const auto first = pick_cpus(pool.machine, pool.policy, aligned, std::min(aligned.size(), count)).value_or(CpuSet());
  const auto rest = pick_cpus(pool.machine, pool.policy, candidates - first, count - first.size());
  return rest ? std::optional(first | *rest) : std::nullopt;
}

}  // namespace

std::vector<ExclusiveNeed> exclusive_needs(const v1::Pod& pod) {
  std::vector<ExclusiveNeed> needs;
  if (has_pod_level_resources(pod) || qos_of(pod) != Qos::kGuaranteed) return needs;
  for (const PodContainer& container : containers_of(pod)) {
    const std::int64_t millis = Quantity::of(lookup(container.spec->resources().requests(), kCpu)).millis();
    if (millis <= 0 || millis % 1000 != 0) continue;
    const auto cpus = static_cast<int>(std::min<std::int64_t>(millis / 1000, std::int64_t{2} * CpuSet::kMaxCpus));
    needs.push_back({container.name(), container.role, cpus});
  }
  return needs;
}

int CpuPool::exclusive_cpus(std::int64_t spare_millis) const {
  if (!policy.is_static) return 0;
  const auto cpus = static_cast<int>(std::clamp<std::int64_t>(spare_millis / 1000, 0, usable().size()));
  return cpus / step() * step();
}

int CpuPool::largest_container(std::int64_t spare_millis) const {
  return largest_aligned(machine, policy, free, exclusive_cpus(spare_millis), step());
}

CpuAdmission CpuPool::admit(const std::vector<ExclusiveNeed>& needs) const {
  CpuAdmission admission{.free_after = free};
  if (!policy.is_static || needs.empty()) return admission;
  const auto refused = [&](CpuRejection rejection) { return CpuAdmission{std::move(rejection), {}, free}; };
  CpuSet& left = admission.free_after;
  const CpuSet whole = usable();
  CpuSet reusable;
  std::optional<CpuSet> aligned;
  if (policy.pod_scope) {
    aligned = align_to_numa(machine, policy, left, {}, peak_need(needs));
    if (!aligned) return refused(misaligned(*this, left, "", peak_need(needs)));
  }
  for (const ExclusiveNeed& need : needs) {
    if (!policy.pod_scope) aligned = align_to_numa(machine, policy, left, reusable, need.cpus);
    if (!aligned) return refused(misaligned(*this, left | reusable, need.container, need.cpus));
    // The kubelet gives no credit here for CPUs that an init container will hand on.
    if (auto rejection = check_whole_cores(*this, left.count_in(whole), need)) return refused(*std::move(rejection));
    const auto cpus = pick_aligned(*this, left | reusable, *aligned, need.cpus);
    if (!cpus) {
      return refused({kUnexpectedAdmissionError,
                      fmt::format("container {} asks for {}, with only {} free", need.container,
                                  count_of(need.cpus, "exclusive CPU"), (left | reusable).size()),
                      need.container});
    }
    left -= *cpus;
    reusable = need.role == Role::kInit ? reusable | *cpus : reusable - *cpus;
    admission.cpus[need.container] = *cpus;
  }
  return admission;
}

}  // namespace headroom
