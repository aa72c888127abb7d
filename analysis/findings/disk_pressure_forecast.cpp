#include "analysis/findings/rule.h"

namespace headroom {
namespace {

std::string signal_outlook(const Outlook& outlook) {
  const SignalState& signal = outlook.signal;
  const auto amount = [&](std::int64_t value) {
    return counts_inodes(signal.id) ? count_of(value, "inode") : format_bytes(value);
  };
  const std::string state = fmt::format("{} is {}", signal.name(), amount(signal.available));
  const std::string line = amount(signal.line().value_or(0));
  if (signal.met()) return fmt::format("{}, below its threshold of {}", state, line);
  if (outlook.met) return fmt::format("{}, still short of its threshold of {} plus the minimum reclaim", state, line);
  if (!outlook.pressure->time_left) return fmt::format("{}, close to its threshold of {}", state, line);
  return fmt::format("{} and will meet its threshold of {} in about {}", state, line,
                     format_duration(*outlook.pressure->time_left));
}

}  // namespace

Findings disk_pressure_forecast(const Assessment& facts) {
  const std::vector<const Outlook*> due = alerting(facts.outlooks, Pressure::kDisk);
  if (due.empty()) return {};
  const Outlook& first = *due.front();
  Finding finding{.critical = first.met, .reason = first.met ? "ThresholdMet" : "ThresholdAhead"};
  for (const Outlook* outlook : due) finding.evidence.push_back(signal_outlook(*outlook));
  finding.message = finding.evidence.front() + ".";
  finding.brief = first.met ? fmt::format("{} is below its eviction threshold.", first.signal.name())
                            : fmt::format("{} will meet its eviction threshold within {}.", first.signal.name(),
                                          format_duration(facts.node.horizon()));
  finding.fix =
      "Free space on that device, or grow it. No pod is seen to be growing: look at the largest pods, and at images, "
      "journals and hostPath volumes, which no eviction frees.";
  if (!first.drivers.empty()) {
    finding.culprit = first.drivers.front();
    finding.message += fmt::format(" {} is filling the disk.", finding.culprit);
    finding.brief += fmt::format(" Filling the disk: {}.", finding.culprit);
    finding.fix = fmt::format(
        "Stop or move {}, or free space on that device. An ephemeral-storage request that covers its use, or a higher "
        "priority, moves a pod down the kubelet's list.",
        finding.culprit);
  }
  if (!first.victims.empty()) {
    finding.victim = first.victims.front();
    finding.message += fmt::format(" {} would be evicted first{}.", finding.victim,
                                   first.eviction.alert ? "" : ", though not within the horizon");
    finding.brief += fmt::format(" First to be evicted: {}.", finding.victim);
  }
  return {{finding}};
}

}  // namespace headroom
