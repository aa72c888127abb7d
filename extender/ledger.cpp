#include "extender/ledger.h"

#include "publish/read_back.h"

namespace headroom {
namespace {

constexpr Seconds kClaimLasts = 30s;
// A claim ends with its pod's binding, some milliseconds later, so only a scheduler that binds nothing makes more.
constexpr std::size_t kMostClaims = 128;
// For one pod. Once a node has passed, those that would need more are held back: the scheduler needs only a choice.
constexpr std::size_t kMostPlacements = 100;

}  // namespace

void Ledger::settle(NodeAccount& account, Instant now) {
  account.settle(
      *rooms_, [this](const PodFacts& pod) { return writes_of(pod); }, now);
}

void Ledger::set_node(const Node& node, Instant now) {
  const v1::Fleet::Node report = read_report(node, now);
  if (report.agent() != v1::Fleet::Node::FRESH || report.report().estimate()) return remove_node(node.name(), now);
  NodeAccount& account = nodes_[id_of(node.name())];
  account.set_report(NodeReport(published_capacity(node, report, reader_), report, now));
  settle(account, now);
}

void Ledger::remove_node(const std::string& name, Instant now) { drop_report(id_of(name), now); }

void Ledger::drop_report(std::uint64_t node, Instant now) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  found->second.set_report(std::nullopt);
  found->second.pods().empty() ? nodes_.erase(found) : settle(found->second, now);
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
  release_claims(pod.facts.id);
}

void Ledger::set_pod(BoundPod pod, Instant now) {
  const auto known = pods_.find(pod.facts.id);
  if (known != pods_.end() && known->second.node == pod.node && known->second.facts.vm == pod.facts.vm) {
    known->second = std::move(pod);
    return settle(nodes_[id_of(known->second.node)], now);
  }
  remove_pod(pod.facts.id, now);
  const BoundPod& added = pods_.emplace(pod.facts.id, pod).first->second;
  link(added);
  settle(nodes_[id_of(added.node)], now);
}

void Ledger::remove_pod(std::uint64_t id, Instant now) {
  release_claims(id);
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

void Ledger::release_claims(std::uint64_t pod, std::optional<Uptime> now) {
  std::erase_if(claims_, [&](const auto& claim) {
    return claim->released = claim->released || claim->pod.id == pod || (now && *now - claim->made > kClaimLasts);
  });
}

// A migration's target will hold what its source's disks can grow to.
std::int64_t Ledger::writes_of(const PodFacts& pod) const {
  std::int64_t writes = pod.declared_writes;
  for (auto [each, end] = launchers_.equal_range(pod.migrating ? pod.vm : 0); each != end; ++each) {
    const BoundPod& source = *each->second;
    if (source.facts.id != pod.id)
      writes = std::max(writes, nodes_.at(id_of(source.node)).vm_disk_bytes(source.facts.name));
  }
  return writes;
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

std::vector<const std::string*> Ledger::filter(const PodFacts& pod, Names nodes, Now now) {
  if (claims_.size() >= kMostClaims) claims_.front()->released = true;
  release_claims(pod.id, now.steady);
  const auto claim = std::make_shared<Claim>(Claim{pod, writes_of(pod), now.steady});
  const std::size_t placements_before = rooms_->placements();
  std::vector<const std::string*> objections(nodes.size());
  std::vector<NodeAccount*> passed;
  const std::vector<NodeAccount*> accounts = believed(nodes, now.wall);
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    if (accounts[i] == nullptr) continue;
    objections[i] = accounts[i]->objection(
        *claim, *rooms_, passed.empty() || rooms_->placements() - placements_before < kMostPlacements);
    if (objections[i] == nullptr) passed.push_back(accounts[i]);
  }
  for (NodeAccount* account : passed) account->add_claim(claim);
  if (!passed.empty()) claims_.push_back(claim);
  return objections;
}

std::vector<int> Ledger::prioritize(const PodFacts& pod, Names nodes, Instant now) {
  std::vector<int> scores;
  scores.reserve(nodes.size());
  for (const NodeAccount* account : believed(nodes, now))
    scores.push_back(account != nullptr ? account->score(pod) : NodeAccount::kMiddlingScore);
  return scores;
}

bool Ledger::vetoes_preemption(const PodFacts& pod, std::string_view node, Instant now) {
  const NodeAccount* account = believed({&node, 1}, now).front();
  return account != nullptr && account->refuses_even_empty({pod, writes_of(pod)});
}

Ledger::Counts Ledger::count(Now now) {
  release_claims(0, now.steady);
  const auto reported =
      std::ranges::count_if(nodes_, [&](const auto& entry) { return entry.second.is_believed(now.wall); });
  return {static_cast<std::size_t>(reported), pods_.size(), claims_.size()};
}

}  // namespace headroom
