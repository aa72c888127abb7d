#include "analysis/cpu/use.h"

namespace headroom {
namespace {

void add_throttled(const PodState& pod, const v1::Cgroups::Child& child, std::vector<v1::CpuReport::Throttled>& all) {
  // Half a minute, at the usual period. Most programs meet their limit while they start.
  constexpr std::int64_t kFewestPeriods = 300;
  if (child.throttled_periods() < std::max(child.cpu_periods() / 4, kFewestPeriods)) return;
  const auto container = std::ranges::find(pod.containers, child.id(), &Container::id);
  if (container == pod.containers.end()) return;
  v1::CpuReport::Throttled& throttled = all.emplace_back();
  throttled.set_pod(pod.name);
  throttled.set_container(container->name());
  throttled.set_share(static_cast<double>(child.throttled_periods()) /
                      static_cast<double>(std::max(child.cpu_periods(), child.throttled_periods())));
}

}  // namespace

CpuUse measure_cpu_use(const NodeState& node, HistoryTracker& tracker) {
  const v1::Host& host = node.readings().host();
  const auto cpus_in_use = [&](const std::string& who, double seconds) -> std::optional<double> {
    const auto rate = tracker.rate({Topic::kCpuUse, who}, node.read_at(Source::kGauges), seconds);
    // The counters start again with the machine.
    if (rate > -1 && rate < CpuSet::kMaxCpus) return std::max(*rate, 0.0);
    return std::nullopt;
  };
  CpuUse use;
  if (host.has_cpu_seconds()) use.host = cpus_in_use("host", host.cpu_seconds());
  if (const CpuSet* reserved = node.reserved.get();
      reserved != nullptr && !reserved->empty() && reserved->ids().back() < host.busy_seconds_size()) {
    double seconds = 0;
    for (const int id : reserved->ids()) seconds += host.busy_seconds(id);
    use.on_reserved = cpus_in_use("reserved/" + reserved->str(), seconds);
  }
  for (const PodState& pod : node.pods) {
    if (pod.cgroup == nullptr) continue;
    for (const v1::Cgroups::Child& child : pod.cgroup->children()) add_throttled(pod, child, use.throttled);
  }
  return use;
}

}  // namespace headroom
