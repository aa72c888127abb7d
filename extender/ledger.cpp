// What the watches tell the ledger.
#include "extender/ledger.h"

#include "summary/read_back.h"

namespace headroom {

void Ledger::settle(NodeAccount& account, Instant now) {
  account.settle(
      *cache_, [this](const PodFacts& pod) { return need_of(pod); }, now);
}

void Ledger::set_node(const Node& node, Instant now) {
  const v1::Fleet::Node report = read_report(node, now);
  if (report.agent() != v1::Fleet::Node::FRESH || report.report().estimate()) return remove_node(node.name(), now);
  NodeAccount& account = nodes_[id_of(node.name())];
  account.set_report(std::make_unique<const NodeReport>(published_capacity(node, report, reader_), report, now));
  settle(account, now);
}

void Ledger::remove_node(const std::string& name, Instant now) { drop_report(id_of(name), now); }

void Ledger::drop_report(std::uint64_t node, Instant now) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  found->second.set_report(nullptr);
  if (found->second.pods().empty()) {
    nodes_.erase(found);
  } else {
    settle(found->second, now);
  }
}

void Ledger::keep_nodes(const std::set<std::string>& names, Instant now) {
  std::set<std::uint64_t> gone;
  for (const auto& [node, account] : nodes_) gone.insert(node);
  for (const std::string& name : names) gone.erase(id_of(name));
  for (const std::uint64_t node : gone) drop_report(node, now);
}

void Ledger::link(const BoundPod& pod) {
  nodes_[id_of(pod.node)].pods().push_back(&pod.facts);
  if (pod.facts.vm != 0) launchers_.emplace(pod.facts.vm, &pod);
  if (holding_.release(pod.facts.id)) ++holds_settled_;
  waiting_.release(pod.facts.id);
}

void Ledger::set_pod(BoundPod pod, Instant now) {
  const auto known = pods_.find(pod.facts.id);
  if (known != pods_.end() && known->second.node == pod.node && known->second.facts.vm == pod.facts.vm) {
    known->second = std::move(pod);
    return settle(nodes_[id_of(known->second.node)], now);
  }
  if (known != pods_.end()) remove_pod(pod.facts.id, now);
  const BoundPod& added = pods_.emplace(pod.facts.id, pod).first->second;
  link(added);
  settle(nodes_[id_of(added.node)], now);
}

// From 1.35 the scheduler nominates the chosen node where a binding has to wait, for a gang, a volume or a device.
void Ledger::set_unbound_pod(const PodFacts& pod, Uptime now) {
  constexpr Seconds kLongestBinding = 10min;
  const Reservation* held = holding_.find(pod.id);
  if (held == nullptr || held->pod.nominated_node == pod.nominated_node) return;
  Reservation reservation = *held;
  if (pod.nominated_node == 0 && !reservation.nominated) return;
  holding_.release(pod.id);
  ++holds_settled_;
  const auto node = nodes_.find(pod.nominated_node);
  if (node == nodes_.end()) return;
  reservation.pod.nominated_node = pod.nominated_node;
  node->second.hold_for(holding_.add({reservation.pod, now + kLongestBinding, true}));
}

void Ledger::remove_pod(std::uint64_t id, Instant now) {
  holding_.release(id);
  waiting_.release(id);
  const auto found = pods_.find(id);
  if (found == pods_.end()) return;
  const BoundPod& pod = found->second;
  for (auto [each, end] = launchers_.equal_range(pod.facts.vm); each != end;)
    each = each->second == &pod ? launchers_.erase(each) : std::next(each);
  NodeAccount& account = nodes_[id_of(pod.node)];
  std::erase(account.pods(), &pod.facts);
  settle(account, now);
  if (account.pods().empty() && !account.has_report()) nodes_.erase(id_of(pod.node));
  pods_.erase(found);
}

void Ledger::replace_pods(std::deque<BoundPod> pods, Instant now) {
  for (auto& [node, account] : nodes_) account.pods().clear();
  launchers_.clear();
  pods_.clear();
  for (; !pods.empty(); pods.pop_front()) {
    const std::uint64_t id = pods.front().facts.id;
    if (const auto [added, is_new] = pods_.try_emplace(id, std::move(pods.front())); is_new) link(added->second);
  }
  for (auto& [node, account] : nodes_) settle(account, now);
}

// A migration's target will hold what its source's disks can grow to.
DiskNeed Ledger::need_of(const PodFacts& pod) const {
  DiskNeed need = pod.disk;
  for (auto [each, end] = launchers_.equal_range(pod.migration_target ? pod.vm : 0); each != end; ++each) {
    const BoundPod& source = *each->second;
    if (source.facts.id != pod.id) need.will_write(nodes_.at(id_of(source.node)).vm_disk_bytes(source.facts.name));
  }
  return need;
}

NodeAccount* Ledger::believed(std::uint64_t node, Instant now) {
  const auto found = nodes_.find(node);
  return found != nodes_.end() && found->second.is_believed(now) ? &found->second : nullptr;
}

bool Ledger::is_freeing_room(std::uint64_t node, Instant now) {
  const NodeAccount* account = believed(node, now);
  return account != nullptr && account->is_freeing_room();
}

// Thousands of accounts are seldom in the CPU's cache. In short loops, the waits for them overlap.
std::vector<NodeAccount*> Ledger::believed(Names names, Instant now) {
  std::vector<std::uint64_t> ids(names.size());
  std::ranges::transform(names, ids.begin(), id_of);
  std::vector<NodeAccount*> accounts(names.size());
  std::ranges::transform(ids, accounts.begin(), [this](std::uint64_t id) {
    const auto found = nodes_.find(id);
    return found != nodes_.end() ? &found->second : nullptr;
  });
  for (NodeAccount*& account : accounts) {
    if (account != nullptr && !account->is_believed(now)) account = nullptr;
  }
  return accounts;
}

Ledger::Counts Ledger::count(Now now) {
  holding_.expire(now.steady);
  const auto reported =
      std::ranges::count_if(nodes_, [&](const auto& entry) { return entry.second.is_believed(now.wall); });
  return {static_cast<std::size_t>(reported), pods_.size(), holding_.all().size()};
}

}  // namespace headroom
