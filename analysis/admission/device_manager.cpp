#include "analysis/admission/device_manager.h"

#include "model/releases.h"

namespace headroom {
namespace {

enum OfferRank { kReusable, kAligned, kUnaligned, kWithoutPlace };

}  // namespace

bool DeviceManager::manages(std::string_view resource) const {
  return std::ranges::count(pool_, resource, &DeviceGroup::resource) > 0;
}

bool DeviceManager::hides_devices(std::string_view resource) const {
  return std::ranges::any_of(pool_,
                             [&](const DeviceGroup& each) { return each.resource == resource && each.unseen > 0; });
}

std::optional<Hints> DeviceManager::hints(std::string_view resource, int count, MaskSearch& search) const {
  HintFamily ever{0, 0, {Need{resource, count}}};
  HintFamily now{0, 0, {Need{resource, count}, Need{}}};  // the second: every reusable device must be in the mask
  for (std::size_t i = 0; i < pool_.size(); ++i) {
    const DeviceGroup& group = pool_[i];
    if (group.resource != resource || group.nodes == 0) continue;
    ever.universe |= group.nodes;
    ever.needs[0].supplies.push_back({group.nodes, group.total});
    now.needs[0].supplies.push_back({group.nodes, group.free + reusable_[i]});
    if (reusable_[i] > 0) now.needs[1].supplies.push_back({group.nodes, reusable_[i]});
    now.needs[1].amount += reusable_[i];
  }
  if (ever.universe == 0) return std::nullopt;
  now.universe = minor_ >= since::kDeviceHintsSkipBareNodes ? ever.universe : machine_->all_nodes();
  return Hints{{now}, search.least_width([&](NumaMask chosen, NumaMask open, int picks) {
                 return ever.may_hold(chosen, open, picks);
               })};
}

std::optional<Reason> DeviceManager::refusal(const Container& container, const std::string& resource, int count) const {
  int available = 0;
  int total = 0;
  for (std::size_t i = 0; i < pool_.size(); ++i) {
    available += pool_[i].resource == resource ? pool_[i].free + reusable_[i] : 0;
    total += pool_[i].resource == resource ? pool_[i].total : 0;
  }
  if (total > 0 && available >= count) return std::nullopt;
  return reason::Shortage{container.name(), resource, count, available};
}

// The first offer gives as much as it can, or as little as the others of its rank allow, or anything between.
void DeviceManager::deal(std::span<const Offer> offers, int count, bool hands_on, std::size_t most,
                         std::vector<DeviceManager>& states) const {
  if (count == 0) return states.push_back(*this);
  const Offer& offer = offers.front();
  int others = 0;
  for (const Offer& each : offers.subspan(1)) others += each.rank == offer.rank ? each.count : 0;
  const int least = std::clamp(count - others, 0, offer.count);
  for (int taken = std::min(count, offer.count); taken >= least && states.size() < most; --taken) {
    DeviceManager next = *this;
    (offer.rank == kReusable ? next.reusable_[offer.group] : next.pool_[offer.group].free) -= taken;
    if (hands_on) next.reusable_[offer.group] += taken;
    next.deal(offers.subspan(1), count - taken, hands_on, most, states);
  }
}

std::vector<DeviceManager> DeviceManager::allocate(const Container& container, std::string_view resource, int count,
                                                   const Affinity& affinity, std::size_t most) const {
  std::vector<Offer> offers;
  for (std::size_t i = 0; i < pool_.size(); ++i) {
    const DeviceGroup& group = pool_[i];
    if (group.resource != resource) continue;
    const bool aligned = affinity.nodes == 0 || (group.nodes & affinity.nodes) != 0;
    if (reusable_[i] > 0) offers.push_back({kReusable, i, reusable_[i]});
    if (group.free > 0)
      offers.push_back({aligned ? kAligned : group.nodes != 0 ? kUnaligned : kWithoutPlace, i, group.free});
  }
  std::ranges::stable_sort(offers, {}, &Offer::rank);
  std::vector<DeviceManager> states;
  deal(offers, count, container.role == PodContainer::Role::kInit, most, states);
  return states;
}

}  // namespace headroom
