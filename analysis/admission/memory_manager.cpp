#include "analysis/admission/memory_manager.h"

#include "model/releases.h"

#include <set>

namespace headroom {

ResourceList memory_types_of(const ResourceList& requests) {
  ResourceList types;
  for (const auto& [resource, amount] : requests) {
    if (resource == kMemory || is_hugepages(resource)) types.set(resource, amount);
  }
  return types;
}

std::vector<Need> MemoryManager::needs(const ResourceList& wanted,
                                       std::vector<std::int64_t> MemoryPool::Table::*column) const {
  std::vector<Need> all;
  for (const auto& [resource, amount] : wanted) {
    Need& need = all.emplace_back(Need{resource, amount.value()});
    const MemoryPool::Table* table = pool_.table(resource);
    for (std::size_t node = 0; table != nullptr && node < pool_.uses.size(); ++node) {
      if ((table->*column)[node] > 0) need.supplies.push_back({node_bit(node), (table->*column)[node]});
    }
  }
  return all;
}

bool MemoryManager::may_share(NumaMask nodes) const {
  return std::ranges::all_of(nodes_in(nodes), [&](std::size_t node) {
    return pool_.uses[node].assignments == 0 || pool_.uses[node].cells == nodes;
  });
}

NumaMask MemoryManager::grouped() const {
  NumaMask nodes = 0;
  for (std::size_t node = 0; node < pool_.uses.size(); ++node) nodes |= may_share(node_bit(node)) ? 0 : node_bit(node);
  return nodes;
}

// Any mask of unused nodes may be a hint, but a node in use only in the very mask that it serves.
Hints MemoryManager::hints(const ResourceList& wanted, MaskSearch& search) const {
  const HintFamily ever{machine_->all_nodes(), 0, needs(wanted, &MemoryPool::Table::allocatable)};
  Hints hints{{HintFamily{0, 0, needs(wanted, &MemoryPool::Table::free)}}};
  hints.preferred_width =
      search.least_width([&](NumaMask chosen, NumaMask open, int picks) { return ever.may_hold(chosen, open, picks); });
  hints.copies = static_cast<int>(ever.needs.size());
  std::set<NumaMask> served;
  for (std::size_t node = 0; node < pool_.uses.size(); ++node) {
    if (pool_.uses[node].assignments == 0) {
      hints.families[0].universe |= node_bit(node);
    } else if (may_share(pool_.uses[node].cells)) {
      served.insert(pool_.uses[node].cells);
    }
  }
  for (const NumaMask nodes : served) {
    HintFamily family{nodes, nodes, hints.families[0].needs};
    for (Need& need : family.needs) {
      if (const auto handed = reusable_.find({nodes, std::string(need.resource)}); handed != reusable_.end())
        need.supplies.push_back({nodes, handed->second});
    }
    hints.families.push_back(std::move(family));
  }
  return hints;
}

// No hint is narrower than the preferred ones, so the narrowest is the best.
std::optional<Affinity> MemoryManager::best_hint(const ResourceList& wanted, NumaMask holding,
                                                 MaskSearch& search) const {
  Hints own = hints(wanted, search);
  for (HintFamily& family : own.families) family.required |= holding;
  const auto possible = [&](NumaMask chosen, NumaMask open, int picks) { return own.may_hold(chosen, open, picks); };
  const NumaMask nodes = search.find(search.least_width(possible), possible);
  return nodes == 0 ? std::nullopt : std::optional(Affinity{nodes, own.prefers(nodes)});
}

void MemoryManager::record(const Container& container, const std::string& resource, NumaMask nodes,
                           std::int64_t bytes) {
  std::int64_t& reusable = reusable_[{nodes, resource}];
  pool_.take(resource, nodes, std::max<std::int64_t>(bytes - reusable, 0));
  std::int64_t unmatched = bytes;
  for (Block& block : init_blocks_) {
    const std::int64_t reused =
        block.nodes == nodes && block.resource == resource ? std::min(block.bytes, unmatched) : 0;
    block.bytes -= reused;
    unmatched -= reused;
  }
  const bool plain_init = container.role == PodContainer::Role::kInit;
  reusable = plain_init ? std::max(reusable, bytes) : std::max<std::int64_t>(reusable - bytes, 0);
  if (plain_init) init_blocks_.push_back({resource, nodes, bytes});
}

std::variant<NumaMask, Reason> MemoryManager::allocate(const Container& container, Affinity affinity,
                                                       MaskSearch& search) {
  const ResourceList wanted = memory_types_of(container.wanted.requests);
  const HintFamily room{machine_->all_nodes(), 0, needs(wanted, &MemoryPool::Table::free)};
  const auto shortage = [&] {
    const NumaMask nodes = affinity.nodes == 0 ? room.universe : affinity.nodes;
    const Need& need =
        *std::ranges::min_element(room.needs, {}, [&](const Need& each) { return each.within(nodes) - each.amount; });
    return reason::Shortage{container.name(), std::string(need.resource), need.amount, need.within(nodes)};
  };
  const auto settle_for = [&](std::optional<Affinity> hint) {
    if (!hint || (affinity.preferred && !hint->preferred)) return false;
    affinity = *hint;
    return true;
  };
  for (const auto& [resource, amount] : wanted) {
    if (Quantity::from_value(amount.value()) != amount) return reason::FractionOfByte{container.name(), resource};
  }
  if (affinity.nodes == 0 && !settle_for(best_hint(wanted, 0, search))) return shortage();
  if (!room.holds(affinity.nodes) && !settle_for(best_hint(wanted, affinity.nodes, search))) return shortage();
  // A mask of one node is not tested, and can land inside a group.
  if (minor_ >= since::kMemoryGroupsKeptApart && std::popcount(affinity.nodes) > 1 && !may_share(affinity.nodes))
    return shortage();
  for (const auto& [resource, amount] : wanted) record(container, resource, affinity.nodes, amount.value());
  return affinity.nodes;
}

MemoryPool MemoryManager::left() const {
  MemoryPool pool = pool_;
  for (const Block& block : init_blocks_) pool.release(block.resource, block.nodes, block.bytes);
  return pool;
}

}  // namespace headroom
