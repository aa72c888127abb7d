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

std::string largest_users(const v1::Host& host, std::int64_t used) {
  std::vector<std::string> units;
  std::int64_t unnamed = used;
  for (const v1::Host::Unit& unit : host.units()) {
    units.push_back(fmt::format("{} ({})", unit.name(), format_bytes(unit.unreclaimable_bytes())));
    unnamed -= unit.unreclaimable_bytes();
  }
  if (units.empty()) return "";
  return fmt::format("The host's largest users are {}.{}", join(units),
                     unnamed > used / 2
                         ? fmt::format(" {} is in none of them: look for files in a tmpfs.", format_bytes(unnamed))
                         : "");
}

std::string reservation_advice(const Assessment& facts) {
  const v1::KubeletConfiguration& config = facts.node.readings().kubelet().config();
  const MemoryAccounts* memory = facts.memory.get();
  const AdvisedReservation advised = advise_reservation(facts.node, facts.signals, memory);
  const std::string threshold =
      setting_line("evictionHard", config.eviction_hard(), "memory.available", advised.threshold);
  if (memory == nullptr)
    return fmt::format("Set {} in the kubelet's configuration, and have systemReserved cover what the host uses.",
                       threshold);
  return fmt::format(
      "Set {} and {} in the kubelet's configuration{}. Drain the node first: the kubelet rejects the pods that no "
      "longer fit when it restarts.",
      setting_line("systemReserved", config.system_reserved(), "memory", advised.system_reserved), threshold,
      facts.node.policy.value().admission.memory == MemoryPolicy::kStatic ? ", and raise reservedMemory to match" : "");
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
  if (std::ranges::count(memory.corrections, "SoftThreshold", &MemoryAccounts::Correction::reason) > 0)
    finding.evidence.emplace_back("the soft threshold is not taken off allocatable memory");
  if (const std::string users = largest_users(facts.node.readings().host(), memory.host); !users.empty())
    finding.message += " " + users;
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
