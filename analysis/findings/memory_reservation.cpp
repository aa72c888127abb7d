// ReservationTooSmall and NoMemoryThreshold, which have one fix.
#include <map>

#include "analysis/findings/rule.h"

namespace headroom {
namespace {

// A whole map, since one that names a single signal drops the others.
std::string setting_line(const char* key, const StringMap& present, const char* name, const std::string& value) {
  std::map<std::string, std::string> all(present.begin(), present.end());
  all[name] = value;
  std::vector<std::string> entries;
  entries.reserve(all.size());
  for (const auto& [each, text] : all) entries.push_back(fmt::format("{}: \"{}\"", each, text));
  return fmt::format("`{}: {{{}}}`", key, join(entries));
}

std::string in_whole_steps(std::int64_t bytes) {
  constexpr std::int64_t kStep = 50 * kMiB;
  return fmt::format("{}Mi", (std::max(bytes, 2 * kStep) + kStep - 1) / kStep * kStep / kMiB);
}

std::string largest_users(const v1::Host& host, std::int64_t used) {
  std::vector<std::string> units;
  std::int64_t unnamed = used;
  for (const v1::Host::Unit& unit : host.units()) {
    units.push_back(fmt::format("{} ({})", unit.name(), format_bytes(unit.unreclaimable_bytes())));
    unnamed -= unit.unreclaimable_bytes();
  }
  if (units.empty()) return "";
  return fmt::format("The host's largest users are {}. {}", join(units),
                     unnamed > used / 2
                         ? fmt::format("{} is in none of them: look for files in a tmpfs. ", format_bytes(unnamed))
                         : "");
}

// The reservation covers the highest use seen, and a tenth more. The threshold covers what the kubelet does not count,
// so that it evicts before the kernel kills.
std::string reservation_advice(const Assessment& facts) {
  const v1::KubeletConfiguration& config = facts.node.readings().kubelet().config();
  const MemoryAccounts* memory = facts.memory.get();
  const std::int64_t kernel = memory != nullptr ? memory->kernel.value_or(0) : 0;
  const auto signal = std::ranges::find(facts.signals, Signal::kMemoryBytes, &SignalState::id);
  const bool threshold_serves = signal != facts.signals.end() && signal->hard > kernel;
  const std::string threshold = setting_line(
      "evictionHard", config.eviction_hard(), "memory.available",
      threshold_serves ? std::string(lookup(config.eviction_hard(), "memory.available")) : in_whole_steps(kernel));
  if (memory == nullptr)
    return fmt::format("Set {} in the kubelet's configuration, and have systemReserved cover what the host uses.",
                       threshold);
  const KubeletPolicy& policy = facts.node.policy.value();
  const auto amount = [](const StringMap& reserved) {
    return Quantity::parse(lookup(reserved, kMemory)).value_or(Quantity()).value();
  };
  const std::int64_t needed = std::max(memory->highest + memory->highest / 10 - amount(config.kube_reserved()),
                                       amount(config.system_reserved()));
  return fmt::format(
      "{}Set {} and {} in the kubelet's configuration{}. Drain the node first: the kubelet rejects the pods that no "
      "longer fit when it restarts.",
      largest_users(facts.node.readings().host(), memory->host),
      setting_line("systemReserved", config.system_reserved(), "memory", in_whole_steps(needed)), threshold,
      policy.admission.memory == MemoryPolicy::kStatic ? ", and raise reservedMemory to match" : "");
}

}  // namespace

Findings reservation_too_small(const Assessment& facts) {
  if (const Gap* gap = facts.memory.gap()) return {.gap = *gap};
  const MemoryAccounts& memory = facts.memory.value();
  const std::int64_t requested = facts.capacity.admitted(kMemory).value();
  if (memory.corrections.empty() || requested <= memory.corrected) return {};
  Finding finding{
      .message = fmt::format("Pods request {} of memory, but can hold only {} of the {} advertised. One that stays "
                             "within its request can be evicted or killed.",
                             format_bytes(requested), format_bytes(memory.corrected),
                             format_bytes(facts.node.allocatable[kMemory].value())),
      .evidence = {fmt::format("the host uses {}, and {} is reserved for it", format_bytes(memory.host),
                               format_bytes(facts.node.policy.value().reserved[kMemory].value()))},
      .fix = reservation_advice(facts)};
  if (memory.kernel) {
    finding.evidence.push_back(fmt::format("the kernel keeps {} more, and both together have reached {}",
                                           format_bytes(*memory.kernel), format_bytes(memory.highest)));
  }
  if (std::ranges::count(memory.corrections, "SoftThreshold", &MemoryAccounts::Correction::reason) > 0) {
    finding.evidence.emplace_back("the soft threshold is not taken off allocatable memory");
    finding.fix += " Add to systemReserved what the soft threshold is above the hard one.";
  }
  return {{finding}};
}

Findings no_memory_threshold(const Assessment& facts) {
  const KubeletPolicy* policy = facts.node.policy.get();
  if (policy == nullptr || policy->reserved[kMemory].positive()) return {};
  if (const EvictionRule& rule = policy->rule(Signal::kMemoryBytes); rule.hard || rule.soft) return {};
  return {{{.message = "Memory has no eviction threshold and no reservation, so the kernel kills before the kubelet "
                       "ever evicts.",
            .evidence = {"neither evictionHard nor evictionSoft sets memory.available"},
            .fix = reservation_advice(facts)}}};
}

}  // namespace headroom
