// The ledger's answers to `filter` and `prioritize`.
#include "extender/ledger.h"

namespace headroom {
namespace {

constexpr Seconds kHoldLasts = 30s;
// The scheduler tries a refused pod again within 35 s.
constexpr Seconds kWaitLasts = 45s;

const Refusal kAwaitsNominatedNode{
    Refusal::Kind::kRisk,
    "node(s) that the pod leaves to others while its nominated node reports the room that was "
    "freed for it: it will be tried again"};

bool is_hold(const Refusal* refusal) { return refusal != nullptr && refusal->kind == Refusal::Kind::kHeld; }

// The scheduler asks about a nominated node alone and then about all, and the report can come between the two calls.
bool has_or_awaits_room(const NodeAccount& nominated, std::span<NodeAccount* const> offered,
                        std::span<const Refusal* const> refusals) {
  const auto found = std::ranges::find(offered, &nominated);
  if (found == offered.end()) return false;
  const Refusal* refusal = refusals[found - offered.begin()];
  return refusal == nullptr || (refusal->kind == Refusal::Kind::kWaiting && nominated.is_freeing_room());
}

}  // namespace

bool Ledger::has_view_on(const PodFacts& pod) const {
  return pod.needs_judging() ||
         std::ranges::any_of(waiting_.all(), [&](const auto& each) { return each->pod.priority > pod.priority; });
}

PodFacts Ledger::begin_attempt(const PodFacts& pod, Uptime now) {
  holding_.release(pod.id);
  holding_.expire(now);
  waiting_.expire(now);
  std::erase_if(refused_, [&](const RefusedPod& each) { return each.id == pod.id; });
  PodFacts whole = pod;
  whole.disk = need_of(pod);
  // The scheduler clears the nomination of a pod that waits here, as soon as it finds no node with further victims.
  if (const Reservation* waited = waiting_.find(pod.id); waited != nullptr && pod.nominated_node == 0)
    whole.nominated_node = waited->pod.nominated_node;
  return whole;
}

bool Ledger::is_held_back(const PodFacts& pod, Names nodes, Now now, Budget budget) {
  const PodFacts whole = begin_attempt(pod, now.steady);
  if (std::ranges::all_of(holding_.all(), [](const auto& each) { return each->nominated; })) return false;
  bool held = false;
  for (const std::string_view node : nodes) {
    NodeAccount* account = believed(id_of(node), now.wall);
    if (account == nullptr) return false;
    const Refusal* refusal = account->refusal(whole, holding_, *cache_, budget);
    if (refusal == nullptr) return false;
    held = held || is_hold(refusal);
  }
  return held;
}

std::vector<const Refusal*> Ledger::filter(const PodFacts& pod, Names nodes, Now now, Budget budget) {
  const PodFacts whole = begin_attempt(pod, now.steady);
  waiting_.release(pod.id);
  const std::vector<NodeAccount*> accounts = believed(nodes, now.wall);
  std::vector<const Refusal*> refusals(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (accounts[i] != nullptr) refusals[i] = accounts[i]->refusal(whole, holding_, *cache_, budget);
  }
  const NodeAccount* nominated = believed(whole.nominated_node, now.wall);
  const bool keeps_to_nominated = nominated != nullptr && has_or_awaits_room(*nominated, accounts, refusals);
  const auto leaves_none = [&] { return std::ranges::count(refusals, nullptr) == 0; };
  // Each pod takes one node. Where more are held than that, some are free, and the scheduler's sums must choose.
  if (leaves_none() && std::ranges::count_if(refusals, is_hold) > std::ssize(holding_.all())) {
    const bool any_nominated = std::ranges::any_of(holding_.all(), [](const auto& each) { return each->nominated; });
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (is_hold(refusals[i]) && (!any_nominated || !accounts[i]->has_nominated_pod())) refusals[i] = nullptr;
    }
  }
  // A nomination hides the node from other preemptors. If this pod took the room of one of them, a pod of lower
  // priority could reach its own room first, and become one more victim.
  for (std::size_t i = 0; keeps_to_nominated && i < nodes.size(); ++i) {
    if (refusals[i] == nullptr && accounts[i] != nominated) refusals[i] = &kAwaitsNominatedNode;
  }

  if (!leaves_none()) {
    if (!whole.needs_judging()) return refusals;
    const ReservationRef reservation = holding_.add({whole, now.steady + kHoldLasts});
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (accounts[i] != nullptr && refusals[i] == nullptr) accounts[i]->hold_for(reservation);
    }
    return refusals;
  }
  // A pod of lower priority that took the room meanwhile would be its victim.
  ReservationRef waiting;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!is_hold(refusals[i]) && refusals[i]->kind != Refusal::Kind::kWaiting) continue;
    if (!waiting) waiting = waiting_.add({whole, now.steady + kWaitLasts});
    accounts[i]->keep_for(waiting);
  }
  note_refusal(whole, nodes, refusals, now, budget);
  return refusals;
}

std::vector<int> Ledger::prioritize(const PodFacts& pod, Names nodes, Instant now) {
  std::vector<int> scores;
  scores.reserve(nodes.size());
  for (const NodeAccount* account : believed(nodes, now))
    scores.push_back(account != nullptr ? account->score(pod) : NodeAccount::kMiddlingScore);
  return scores;
}

}  // namespace headroom
