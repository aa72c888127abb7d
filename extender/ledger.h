// The cluster as the extender sees it, and its answers. Pure: the time is an argument. For one thread at a time.
#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>
#include <span>

#include "extender/node_account.h"
#include "publish/admission_record.h"
#include "publish/publication.h"

namespace headroom {

struct BoundPod {
  PodFacts facts;
  std::string node;
};

class Ledger {
 public:
  using Names = std::span<const std::string_view>;

  void set_node(const Node& node, Instant now);
  void remove_node(const std::string& name, Instant now);
  // Drops the reports of all others.
  void keep_nodes(const std::set<std::string>& names, Instant now);

  void set_pod(BoundPod pod, Instant now);
  // It was deleted, or has finished.
  void remove_pod(std::uint64_t id, Instant now);
  void replace_pods(std::deque<BoundPod> pods, Instant now);

  static bool has_view_on(const PodFacts& pod) { return !pod.shape.bytes.empty() || pod.has_disk_need(); }
  // For each node why not, or null. The pod is charged on every node that passes. The texts last until `shed_memory`.
  std::vector<const std::string*> filter(const PodFacts& pod, Names nodes, Now now);
  std::vector<int> prioritize(const PodFacts& pod, Names nodes, Instant now);
  // Whether no eviction could make the node take it.
  bool vetoes_preemption(const PodFacts& pod, std::string_view node, Instant now);

  // What was remembered, once that is much, for the caller to free at leisure.
  std::unique_ptr<Rooms> shed_memory() {
    return rooms_->is_large() ? std::exchange(rooms_, std::make_unique<Rooms>()) : nullptr;
  }

  struct Counts {
    std::size_t reported_nodes = 0;
    std::size_t pods = 0;
    std::size_t claims = 0;
  };
  Counts count(Now now);

 private:
  // Null for a node whose report cannot be believed.
  std::vector<NodeAccount*> believed(Names names, Instant now);
  void drop_report(std::uint64_t node, Instant now);
  std::int64_t writes_of(const PodFacts& pod) const;
  void settle(NodeAccount& account, Instant now);
  void link(const BoundPod& pod);
  void release_claims(std::uint64_t pod, std::optional<Uptime> now = std::nullopt);

  AdmissionReader reader_;
  std::unique_ptr<Rooms> rooms_ = std::make_unique<Rooms>();
  // By the id of the name. Each request reads them all, so they lie side by side; an insertion moves them.
  absl::flat_hash_map<std::uint64_t, NodeAccount> nodes_;
  absl::node_hash_map<std::uint64_t, BoundPod> pods_;
  std::multimap<std::uint64_t, const BoundPod*> launchers_;  // by VM
  std::deque<std::shared_ptr<Claim>> claims_;                // oldest first
};

}  // namespace headroom
