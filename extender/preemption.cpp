// The ledger's answer to `preempt`. The scheduler looks for victims whenever a pod is left no node, whoever took the
// nodes away, and it looks on those that its own filters refused.
#include "extender/ledger.h"

namespace headroom {

void Ledger::note_refusal(const PodFacts& pod, Names nodes, std::span<const Refusal* const> refusals, Now now,
                          const Budget& budget) {
  constexpr std::size_t kMostRefusedPods = 64;
  if (refused_.size() >= kMostRefusedPods) refused_.pop_front();
  RefusedPod& refused = refused_.emplace_back(RefusedPod{pod.id, now.steady});
  for (std::size_t i = 0; i < nodes.size() && refused.only_rejections; ++i) {
    NodeAccount& account = nodes_.at(id_of(nodes[i]));
    refused.only_rejections =
        refusals[i]->kind == Refusal::Kind::kRejection && account.reports_rejection(pod, *cache_, budget);
    if (refused.only_rejections && account.is_freeing_room())
      refused.only_rejections = account.refusal_when_empty(pod, *cache_, budget) != nullptr;
    else
      refused.full_nodes.push_back(id_of(nodes[i]));
  }
}

bool Ledger::may_preempt(const PodFacts& pod, Now now) {
  // `preempt` follows `filter` at once. But `filter` is not called where the scheduler's own filters leave no node.
  constexpr Seconds kOneAttempt = 10s;
  if (is_freeing_room(pod.nominated_node, now.wall)) return false;
  const auto refused = std::ranges::find(refused_, pod.id, &RefusedPod::id);
  if (refused == refused_.end() || now.steady - refused->at > kOneAttempt) return true;
  // One that is nominated has had its victims. If they freed no room that it can use, others might not either.
  return pod.nominated_node == 0 && refused->only_rejections &&
         std::ranges::none_of(refused->full_nodes, [&](std::uint64_t node) { return is_freeing_room(node, now.wall); });
}

void Ledger::drop_useless(const PodFacts& pod, std::vector<PreemptionCandidate>& candidates, Instant now,
                          const Budget& budget) {
  PodFacts whole = pod;
  whole.disk = need_of(pod);
  // Where the kubelet might have admitted it, a node that takes its place must not cost more pods.
  std::size_t most_victims = SIZE_MAX;
  std::erase_if(candidates, [&](const PreemptionCandidate& candidate) {
    NodeAccount* account = believed(id_of(candidate.node), now);
    if (account == nullptr || !budget.has_time()) return false;
    const Refusal* always = account->refusal_when_empty(whole, *cache_, budget);
    if (always != nullptr && always->kind == Refusal::Kind::kRejection) return true;
    std::vector<const PodFacts*> victims;
    for (const std::string& uid : candidate.victims) {
      if (const auto found = pods_.find(id_of(uid)); found != pods_.end()) victims.push_back(&found->second.facts);
    }
    if (always == nullptr && (victims.size() < candidate.victims.size() || account->may_take_without(whole, victims)))
      return false;
    most_victims = std::min(most_victims, candidate.victims.size());
    return true;
  });
  std::erase_if(candidates, [&](const PreemptionCandidate& each) { return each.victims.size() > most_victims; });
}

}  // namespace headroom
