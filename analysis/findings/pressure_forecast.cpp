// DiskPressureForecast, MemoryPressureForecast and PidPressureForecast: one rule, for three kinds of signal.
#include "analysis/findings/rule.h"
#include "analysis/pressure/by_owner.h"

namespace headroom {
namespace {

struct PressureWords {
  const char* doing;  // "X is ..."
  const char* label;
  const char* for_pod;  // with {} for it
  const char* for_host;
  const char* for_unknown;
};

constexpr PressureWords kDiskWords{"filling the disk", "Filling the disk",
                                   "Stop or move {}, or free space on that device. An ephemeral-storage request that "
                                   "covers its use, or a higher priority, moves a pod down the kubelet's list.",
                                   "Free space outside the pods, or grow the device: no eviction frees it.",
                                   "Free space on that device, or grow it. Look at the largest pods, and at images, "
                                   "journals and hostPath volumes, which no eviction frees."};
constexpr PressureWords kMemoryWords{
    "using up the memory", "Using up the memory",
    "Stop or move {}, and give it a memory limit. A request that covers its use, or a higher priority, moves a pod "
    "down the kubelet's list.",
    "Find the host's process that grows, with systemd-cgtop -m, and raise systemReserved to cover it.",
    "Move pods off this node, and give memory limits to those that use more than they request."};
constexpr PressureWords kPidWords{"using up the PIDs", "Using up the PIDs",
                                  "Stop {}, and set podPidsLimit so that no pod can take them all.",
                                  "Find the host's process that has the threads, with systemd-cgtop -t.",
                                  "Find who has the threads, with systemd-cgtop -t, and set podPidsLimit."};

std::string signal_amount(Signal signal, std::int64_t value) {
  return signal == Signal::kPids ? count_of(value, "PID")
         : counts_inodes(signal) ? count_of(value, "inode")
                                 : format_bytes(value);
}

// How the signal stands, as a clause.
std::string signal_state(const SignalForecast& forecast) {
  const SignalState& signal = forecast.signal;
  std::string state = fmt::format("{} is {}", signal.name(), signal_amount(signal.id, signal.available));
  if (forecast.by_kernel)
    return fmt::format("{} to the kubelet, but the kernel has only {} to give", state,
                       format_bytes(*signal.kernel_available));
  if (forecast.unseen && signal.hidden > 0) {
    state +=
        fmt::format(" to the kubelet, but {} of that is huge pages: real memory is {}", format_bytes(signal.hidden),
                    format_bytes(std::max<std::int64_t>(signal.available - signal.hidden, 0)));
  }
  const auto left = forecast.pressure->time_left;
  if (!signal.threshold()) return left > 0s ? state : state + ", which is next to none";
  const std::string line = signal_amount(signal.id, *signal.threshold());
  if (signal.met() || (forecast.unseen && left == 0s)) return fmt::format("{}, below its threshold of {}", state, line);
  if (forecast.met) return fmt::format("{}, still short of its threshold of {} plus the minimum reclaim", state, line);
  return fmt::format("{}, and its threshold is {}", state, line);
}

std::string signal_outlook(const SignalForecast& forecast) {
  const Trend& trend = *forecast.pressure;
  const Signal signal = forecast.signal.id;
  std::string state = signal_state(forecast) + ".";
  if (!trend.time_left && forecast.signal.threshold()) return state + " It has stopped falling.";
  if (trend.time_left.value_or(0s) == 0s) return state;
  return state + " " + describe_pace(trend, signal == Signal::kPids ? "PID" : counts_inodes(signal) ? "inode" : "");
}

void name_directories(const Blame& blame, Finding& finding) {
  std::vector<std::string> directories;
  for (const std::string& pod : blame.pods) {
    const auto found = blame.directories.find(pod);
    if (found == blame.directories.end()) continue;
    finding.message += fmt::format(" {} writes to the host's directory {}, so evicting it frees nothing.", pod,
                                   directories.emplace_back(found->second));
  }
  if (!directories.empty())
    finding.fix = fmt::format("Stop the writing, and delete data in {} on the node.", join(directories));
}

// With no history, present use still says who has filled it. False unless pods hold a real share.
bool name_holders(const NodeState& node, const SignalState& signal, Finding& finding) {
  const std::int64_t used = signal.capacity - signal.available;
  std::multimap<std::int64_t, const PodState*, std::greater<>> holders;
  std::int64_t by_pods = 0;
  for (const PodState& pod : node.pods) by_pods += holders.emplace(held_by(pod, signal), &pod)->first;
  if (by_pods == 0 || 4 * by_pods < used) return false;
  std::vector<std::string> names;
  std::vector<std::string> amounts;
  for (const auto& [amount, pod] : holders) {
    if (!names.empty() && (10 * amount < by_pods || names.size() == 5)) break;
    amounts.push_back(fmt::format("{} ({})", names.emplace_back(pod->name), signal_amount(signal.id, amount)));
  }
  finding.message += fmt::format(" Pods hold {} of the {} in use, above all {}.", signal_amount(signal.id, by_pods),
                                 signal_amount(signal.id, used), join(amounts));
  if (signal.filesystem != nullptr)
    finding.fix = fmt::format(
        "Free what {} has written, and set an ephemeral-storage limit, so that such a pod is evicted before others "
        "are.",
        names.front());
  return true;
}

void name_culprit(const NodeState& node, const SignalForecast& forecast, const PressureWords& words, Finding& finding) {
  const Blame& blame = forecast.blame;
  finding.fix = words.for_unknown;
  if (blame.kind == Blame::Kind::kPod) {
    finding.cause = "Pod";
    finding.culprit = blame.pods.front();
    finding.message += fmt::format(" {} is {}.", finding.culprit, words.doing);
    finding.brief += fmt::format(" {}: {}.", words.label, finding.culprit);
    finding.fix = fmt::format(fmt::runtime(words.for_pod), finding.culprit);
    name_directories(blame, finding);
    return;
  }
  if (blame.kind == Blame::Kind::kSeveralPods) {
    finding.cause = "SeveralPods";
    finding.message += fmt::format(" Several pods are {} together{}{}.", words.doing,
                                   blame.pods.empty() ? "" : ", above all ", join(blame.pods));
    name_directories(blame, finding);
    return;
  }
  std::vector<std::string> parts;
  for (const OutsideGrowth& each : outside_growth(node, forecast))
    parts.push_back(fmt::format("{} (+{})", each.what, signal_amount(forecast.signal.id, each.amount)));
  if (blame.kind == Blame::Kind::kUnknown && parts.empty() && name_holders(node, forecast.signal, finding)) return;
  if (blame.kind == Blame::Kind::kUnknown) {
    finding.message += parts.empty()
                           ? " No pod is seen to cause it."
                           : fmt::format(" No pod is seen to cause it. Lately grown: {}.", join_some(parts, 3));
    return;
  }
  finding.cause = "OutsidePods";
  finding.message += fmt::format(" The cause is outside the pods{}{}.", parts.empty() ? "" : ": ", join_some(parts, 3));
  finding.brief += " The cause is outside the pods.";
  finding.evidence.push_back(fmt::format("of the {} lost since {}, pods took {}",
                                         signal_amount(forecast.signal.id, blame.loss), format_instant(*blame.since),
                                         signal_amount(forecast.signal.id, blame.by_pods)));
  finding.fix = words.for_host;
}

Findings pressure_forecast(const Assessment& facts, Pressure kind, const PressureWords& words) {
  const std::vector<const SignalForecast*> due = alerting(facts.forecasts, kind);
  if (due.empty()) return {};
  const SignalForecast& first = *due.front();
  Finding finding{.own_severity = first.met ? v1::Finding::CRITICAL : v1::Finding::WARNING,
                  .reason = first.met      ? "ThresholdMet"
                            : first.unseen ? "ExhaustionAhead"
                                           : "ThresholdAhead"};
  for (const SignalForecast* forecast : due) finding.evidence.push_back(signal_outlook(*forecast));
  finding.message = finding.evidence.front();
  finding.brief = first.met      ? fmt::format("{} is below its eviction threshold.", first.signal.name())
                  : first.unseen ? fmt::format("{} is running out, and the kubelet will not act.", first.signal.name())
                                 : fmt::format("At this pace {} meets its eviction threshold within {}.",
                                               first.signal.name(), format_duration(facts.node.horizon()));
  if (const v1::Condition* raised =
          find_condition(facts.node.readings().node().status().conditions(), kPressureNames[kind]);
      raised != nullptr && is_adverse(*raised))
    finding.evidence.push_back(fmt::format("The Node has the condition {}.", describe_condition(*raised)));
  name_culprit(facts.node, first, words, finding);
  if (first.unseen) {
    finding.message += kind == Pressure::kPids
                           ? " With no threshold the kubelet evicts nobody, and every fork fails once they are gone."
                           : " The kubelet would evict nobody in time, so the kernel would kill.";
  } else if (first.first_victim_certain) {
    finding.victim = first.victims.front();
    finding.message += fmt::format(" {} would be evicted first{}.", finding.victim,
                                   first.eviction.alert ? "" : ", though not within the horizon");
    finding.brief += fmt::format(" First to be evicted: {}.", finding.victim);
  } else if (!first.victims.empty()) {
    finding.message += " Who is evicted first is left to chance: the first pods in the kubelet's order tie.";
  }
  return {{finding}};
}

}  // namespace

Findings disk_pressure_forecast(const Assessment& facts) {
  return pressure_forecast(facts, Pressure::kDisk, kDiskWords);
}
Findings memory_pressure_forecast(const Assessment& facts) {
  return pressure_forecast(facts, Pressure::kMemoryUse, kMemoryWords);
}
Findings pid_pressure_forecast(const Assessment& facts) { return pressure_forecast(facts, Pressure::kPids, kPidWords); }

}  // namespace headroom
