#include "analysis/findings/rule.h"

namespace headroom {
namespace {

using Intruder = v1::Host::Intruder;

// The kernel runs whatever wakes on an idle CPU, so on most nodes the host's daemons pass over a quiet pod's.
bool is_real_share(const Intruder& largest, std::int64_t millis, int cpus) {
  return largest.contended() ? millis >= 200 : largest.millis() >= 400 || millis >= std::int64_t{500} * cpus;
}

std::string name_of(const NodeState& node, const Intruder& intruder) {
  const std::string process = fmt::format("process {}, {}", intruder.pid(), intruder.detail());
  switch (intruder.kind()) {
    case Intruder::UNIT:
      return fmt::format("the host's unit {} ({})", intruder.name(), process);
    case Intruder::POD: {
      const PodState* other = node.pod_with_uid(intruder.name());
      return fmt::format("the pod {} ({})", other != nullptr ? other->name : intruder.name(), process);
    }
    case Intruder::INTERRUPT:
      return fmt::format("interrupt {} ({})", intruder.name(), intruder.detail());
    case Intruder::KERNEL:
      return "the kernel's thread " + intruder.name();
    default:
      return "processes that end before they can be seen";
  }
}

void add_fix(const NodeState& node, const Intruder& first, Finding& finding) {
  const CpuSet* reserved = node.reserved.get();
  const std::string elsewhere =
      reserved != nullptr && !reserved->empty() ? "the reserved CPUs " + reserved->str() : "other CPUs";
  switch (first.kind()) {
    case Intruder::UNIT:
      finding.cause = "Unit";
      finding.fix = fmt::format("Stop {}, or keep it to {} with AllowedCPUs=.", first.name(), elsewhere);
      break;
    case Intruder::POD:
      finding.cause = "Pod";
      finding.fix = "Restart the other pod's container, so that the kubelet gives it the shared CPUs again.";
      break;
    case Intruder::INTERRUPT:
      finding.cause = "Interrupt";
      finding.fix = fmt::format(
          "Move the interrupt to {} in /proc/irq/{}/smp_affinity_list, and ban the exclusive CPUs "
          "in irqbalance.",
          elsewhere, first.name());
      break;
    case Intruder::KERNEL:
      finding.cause = "Kernel";
      finding.fix = fmt::format(
          "Keep the kernel's threads to {}, with taskset or with "
          "/sys/devices/virtual/workqueue/cpumask.",
          elsewhere);
      break;
    default:
      finding.fix = fmt::format("Keep the host's slices to {} with AllowedCPUs=.", elsewhere);
  }
}

}  // namespace

Findings exclusive_cpus_disturbed(const Assessment& facts) {
  constexpr std::size_t kMostNamed = 5;
  std::map<std::string_view, std::vector<const Intruder*>> by_victim;
  for (const Intruder& each : facts.node.readings().host().intruders()) by_victim[each.victim_uid()].push_back(&each);
  Findings result;
  for (auto& [uid, intruders] : by_victim) {
    const PodState* pod = facts.node.pod_with_uid(uid);
    std::int64_t millis = 0;
    for (const Intruder* each : intruders)
      millis += std::min<std::int64_t>(each->millis(), std::int64_t{1000} * CpuSet::kMaxCpus);
    if (pod == nullptr || pod->held.empty()) continue;
    std::ranges::stable_sort(intruders, std::greater(), &Intruder::millis);
    if (!is_real_share(*intruders.front(), millis, pod->held.size())) continue;
    const auto in_cpus = [](std::int64_t amount) { return static_cast<double>(amount) / 1000; };
    Finding finding{.pod = pod->name,
                    .message = fmt::format("Work that is not the pod's takes {:.2f} of its {} exclusive CPUs ({}). The "
                                           "largest part goes to {}.",
                                           in_cpus(millis), pod->held.size(), pod->held.str(),
                                           name_of(facts.node, *intruders.front()))};
    for (std::size_t i = 0; intruders.size() > 1 && i < std::min(intruders.size(), kMostNamed); ++i)
      finding.evidence.push_back(
          fmt::format("{:.2f} CPUs go to {}", in_cpus(intruders[i]->millis()), name_of(facts.node, *intruders[i])));
    add_fix(facts.node, *intruders.front(), finding);
    result.found.push_back(std::move(finding));
  }
  return result;
}

}  // namespace headroom
