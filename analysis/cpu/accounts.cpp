#include "analysis/cpu/accounts.h"

#include "analysis/admission/cpu_manager.h"
#include "base/text.h"

namespace headroom {
namespace {

bool has_finished(const PodState& pod, const Container& container) {
  if (container.status == nullptr) return pod.object->status().phase() != "Pending";
  return container.status->state().has_terminated();
}

Leak leak_of(const PodState& pod) {
  Leak leak{&pod};
  CpuSet busy;
  Quantity in_use = Quantity::from_value(pod.held.size()) + pod.overhead[kCpu];
  for (const Container& container : pod.containers) {
    const bool init = container.role == PodContainer::Role::kInit;
    if (const auto assigned = pod.assigned.find(container.name()); assigned != pod.assigned.end()) {
      (init && has_finished(pod, container) ? leak.idle : busy) |= assigned->second;
    } else if (!init) {
      in_use += container.wanted.requests[kCpu];
    }
  }
  leak.idle -= busy;
  // An init container that is larger than the rest is charged for its whole peak, and leaks nothing by that.
  for (const int cpu : leak.idle.ids()) {
    if (leak.uncharged.size() < (in_use - pod.requests[kCpu]).millis() / 1000) leak.uncharged.add(cpu);
  }
  return leak;
}

// No particular CPUs are lost to a request, so the last free ones stand for them.
CpuSet with_last_free(CpuSet lost, int more, const CpuPool& pool, const AdmissionPolicy& policy) {
  const int total = lost.size() + more;
  const CpuSet usable = pool.usable(policy);
  for (auto core = pool.machine->cores.rbegin(); core != pool.machine->cores.rend() && lost.size() < total; ++core) {
    for (const int id : (core->cpus & usable).ids()) {
      if (lost.size() < total) lost.add(id);
    }
  }
  return lost;
}

// `spare` and `exclusive` are as they would be without the phantoms.
std::optional<HeldBack> held_back_by_requests(const NodeState& node, const CpuAccounts& accounts, Quantity spare,
                                              int exclusive) {
  HeldBack held;
  for (const PodState& pod : node.pods) {
    const Quantity shared = pod.requests[kCpu] - Quantity::from_value(pod.held.size());
    if (!shared.positive() || std::ranges::count(accounts.phantoms.found, &pod, &Phantom::pod) > 0) continue;
    held.holders.emplace_back(pod.name, shared);
    held.requested += shared;
  }
  std::ranges::stable_sort(held.holders, std::greater(), &std::pair<std::string, Quantity>::second);
  const AdmissionPolicy& policy = node.policy.value().admission;
  held.cpus = exclusive_cpus(node.pool.value(), policy, spare + held.requested) - exclusive;
  held.to_next_core = Quantity::from_value(exclusive + node.pool.value().step(policy)) - spare;
  return held.cpus > 0 ? std::optional(held) : std::nullopt;
}

}  // namespace

std::string HeldBack::holders_text() const {
  std::vector<std::string> names;
  names.reserve(holders.size());
  for (const auto& [pod, amount] : holders) names.push_back(fmt::format("{} ({})", pod, amount.str()));
  return join_some(names, 4);
}

CpuAccounts account_cpus(const NodeState& node, HistoryTracker& tracker) {
  CpuAccounts accounts{find_phantoms(node, tracker)};
  Quantity phantom;
  for (const auto& [pod, settled] : accounts.phantoms.found) {
    if (!settled) continue;
    accounts.corrections.push_back({kPhantomCpuRequest, pod->name, pod->requests[kCpu].millis()});
    phantom += pod->requests[kCpu];
  }
  if (!accounts.phantoms.gap) accounts.phantom_millis = phantom.millis();

  CpuSet uncharged;
  for (const PodState& pod : node.pods) {
    Leak leak = pod.held.empty() ? Leak() : leak_of(pod);
    if (leak.uncharged.empty()) continue;
    leak.settled =
        tracker.lasted(finding_key(kLeakedInitCpus, pod.name), node.read_at(Source::kCheckpoint), node.settle_time());
    accounts.leaks.push_back(leak);
    if (!leak.settled) continue;
    accounts.corrections.push_back({kLeakedInitCpus, pod.name, std::int64_t{-1000} * leak.uncharged.size()});
    uncharged |= leak.uncharged;
  }

  const CpuPool* pool = node.pool.get();
  if (pool == nullptr) return accounts;
  const AdmissionPolicy& policy = node.policy.value().admission;  // a pool is known only with its policy
  accounts.stranded = pool->free - pool->usable(policy);
  if (!accounts.stranded.empty())
    accounts.corrections.push_back({kStrandedSiblings, "", std::int64_t{-1000} * accounts.stranded.size()});
  const auto spare = node.spare(kCpu);
  if (!spare) return accounts;
  accounts.exclusive_now = exclusive_cpus(*pool, policy, *spare);
  accounts.held_back =
      held_back_by_requests(node, accounts, *spare + phantom, exclusive_cpus(*pool, policy, *spare + phantom));
  if (!accounts.phantom_millis) return accounts;
  accounts.exclusive_corrected = exclusive_cpus(*pool, policy, *spare + phantom);
  accounts.lost = with_last_free(uncharged | accounts.stranded, *accounts.exclusive_corrected - *accounts.exclusive_now,
                                 *pool, policy);
  return accounts;
}

}  // namespace headroom
