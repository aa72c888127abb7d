// The cluster as the extender sees it, and its answers. Pure: the time is an argument. For one thread at a time.
#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>
#include <span>

#include "extender/node_account.h"
#include "publish/publication.h"
#include "summary/admission_record.h"

namespace headroom {

struct BoundPod {
  PodFacts facts;
  std::string node;
};

// A node on which the scheduler could make room for a pod.
struct PreemptionCandidate {
  std::string node;
  std::vector<std::string> victims;  // by UID
  std::int64_t broken_budgets = 0;
};

class Ledger {
 public:
  using Names = std::span<const std::string_view>;

  void set_node(const Node& node, Instant now);
  void remove_node(const std::string& name, Instant now);
  // Drops the reports of all others.
  void keep_nodes(const std::set<std::string>& names, Instant now);

  void set_pod(BoundPod pod, Instant now);
  // The pod has no node yet, but the scheduler may have nominated one.
  void set_unbound_pod(const PodFacts& pod, Uptime now);
  // The pod was deleted, or has finished.
  void remove_pod(std::uint64_t id, Instant now);
  void replace_pods(std::deque<BoundPod> pods, Instant now);

  bool has_view_on(const PodFacts& pod) const;
  // No node passes, but one may once the pods before it are bound.
  bool is_held_back(const PodFacts& pod, Names nodes, Now now, Budget budget = {});
  // How many pods that held room have since been bound or nominated.
  std::uint64_t holds_settled() const { return holds_settled_; }
  // For each node why not, or null. The pod holds room on every node that passes. The texts last until `shed_memory`.
  std::vector<const Refusal*> filter(const PodFacts& pod, Names nodes, Now now, Budget budget = {});
  std::vector<int> prioritize(const PodFacts& pod, Names nodes, Instant now);

  // False where the pod only looks for victims because of a refusal that is no rejection, or that will pass.
  bool may_preempt(const PodFacts& pod, Now now);
  // Removes those where the victims would go for nothing.
  void drop_useless(const PodFacts& pod, std::vector<PreemptionCandidate>& candidates, Instant now,
                    const Budget& budget = {});

  // What was remembered, once that is much, for the caller to free at leisure.
  std::unique_ptr<AdmissionCache> shed_memory() {
    return cache_->is_large() ? std::exchange(cache_, std::make_unique<AdmissionCache>()) : nullptr;
  }

  struct Counts {
    std::size_t reported_nodes = 0;
    std::size_t pods = 0;
    std::size_t reservations = 0;
  };
  Counts count(Now now);

 private:
  // The filter left it no node, so the scheduler looks for victims next.
  struct RefusedPod {
    std::uint64_t id = 0;
    Uptime at;
    bool only_rejections = true;
    std::vector<std::uint64_t> full_nodes;  // those that reject it only for what they hold
  };

  // Null for a node whose report cannot be believed.
  NodeAccount* believed(std::uint64_t node, Instant now);
  std::vector<NodeAccount*> believed(Names names, Instant now);
  bool is_freeing_room(std::uint64_t node, Instant now);
  void drop_report(std::uint64_t node, Instant now);
  DiskNeed need_of(const PodFacts& pod) const;
  void settle(NodeAccount& account, Instant now);
  void link(const BoundPod& pod);
  // Ends the hold of the pod's last attempt, and gives the pod with its whole need for disk and its nomination.
  PodFacts begin_attempt(const PodFacts& pod, Uptime now);
  void note_refusal(const PodFacts& pod, Names nodes, std::span<const Refusal* const> refusals, Now now,
                    const Budget& budget);

  AdmissionReader reader_;
  std::unique_ptr<AdmissionCache> cache_ = std::make_unique<AdmissionCache>();
  // By the id of the name. Each request reads them all, so they lie side by side; an insertion moves them.
  absl::flat_hash_map<std::uint64_t, NodeAccount> nodes_;
  absl::node_hash_map<std::uint64_t, BoundPod> pods_;
  std::multimap<std::uint64_t, const BoundPod*> launchers_;  // by VM
  Reservations holding_;                                     // of pods that passed
  Reservations waiting_;  // of pods that were left no node, for a reason that will pass
  std::uint64_t holds_settled_ = 0;
  std::deque<RefusedPod> refused_;  // oldest first
};

}  // namespace headroom
