#include "analysis/admission/resize.h"

#include "analysis/admission/largest.h"
#include "base/units.h"

namespace headroom {

std::string CpuResize::describe() const {
  return fmt::format("Give container {} {} instead of {}.", container, count_of(to, "CPU"), from);
}

void set_cpu(Container& container, Quantity cpu) {
  container.wanted.requests.set(kCpu, cpu);
  container.wanted.limits.set(kCpu, cpu);
}

int most_exclusive_cpus(const NodeCapacity& node, const PodDemand& demand) {
  Quantity spare = Quantity::from_value(CpuSet::kMaxCpus);
  if (const ResourceList* all = node.allocatable.get();
      all != nullptr && all->has(kCpu) && node.requested.get() != nullptr)
    spare = (*all)[kCpu] - node.requested.value()[kCpu] - demand.pod.overhead[kCpu];
  return largest_container(node.cpus.value(), node.policy.value(), spare);
}

std::optional<CpuResize> nearest_cpus(const NodeCapacity& node, const PodDemand& demand, const std::string& name) {
  constexpr std::size_t kMostTries = 6;
  if (node.cpus.get() == nullptr || !demand.is_pinned(node.minor) || node.policy.value().cpu == CpuPolicy::kNone)
    return std::nullopt;
  Pod pod = demand.pod;
  auto container = std::ranges::find(pod.containers, name, &Container::name);
  if (container == pod.containers.end()) container = std::ranges::max_element(pod.containers, {}, exclusive_cpus_of);
  const int asked = exclusive_cpus_of(*container);
  const int step = node.cpus.value().step(node.policy.value());
  std::vector<int> sizes;
  if (asked % step != 0) sizes.push_back((asked / step + 1) * step);
  for (int cpus = std::min((asked - 1) / step * step, most_exclusive_cpus(node, demand));
       cpus > 0 && sizes.size() < kMostTries; cpus -= step)
    sizes.push_back(cpus);
  for (const int cpus : sizes) {
    set_cpu(*container, Quantity::from_value(cpus));
    const Admission admission = admit(node, PodDemand(pod));
    // A shortage of something else is another cause, with a fix of its own.
    const auto is_other_shortage = [](const Reason& each) {
      const auto* shortage = std::get_if<reason::OutOf>(&each);
      return shortage != nullptr && shortage->resource != kCpu;
    };
    if (admission.doubts.empty() && std::ranges::all_of(admission.refusals, is_other_shortage) &&
        std::ranges::none_of(admission.risks, is_about_cpus))
      return CpuResize{container->name(), asked, cpus};
  }
  return std::nullopt;
}

}  // namespace headroom
