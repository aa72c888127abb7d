#include "storage/usage/hot_set.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace headroom {

void HotEntry::record(double now_seconds, std::int64_t change_bytes) {
  constexpr double kBlockBytes = 4096;
  const double seconds = std::max(1.0, now_seconds - looked_at_seconds);
  const double blocks_per_second = std::abs(static_cast<double>(change_bytes)) / kBlockBytes / seconds;
  // The root keeps one very fast writer from taking every turn; the halving forgives a short pause.
  weight = std::max(weight / 2, 1 + std::sqrt(blocks_per_second));
  looked_at_seconds = now_seconds;
  if (change_bytes != 0) keep_until_seconds = std::max(keep_until_seconds, now_seconds + kHotSeconds);
}

HotEntry* HotSet::find(std::uint64_t inode) {
  const auto entry = std::ranges::lower_bound(entries_, inode, {}, &HotEntry::inode);
  return entry != entries_.end() && entry->inode == inode ? &*entry : nullptr;
}

void HotSet::offer(HotEntry entry) {
  constexpr std::size_t kPerRoot = 128;
  constexpr std::int64_t kPerTracker = 4096;
  constexpr std::size_t kAlwaysAllowed = 4;
  if (find(entry.inode) != nullptr) return;
  if (entries_.size() >= kPerRoot || (entries_.size() >= kAlwaysAllowed && ledger_.hot_entries >= kPerTracker)) {
    // Weight counts as time, so that a crowd of new files does not push out one that is growing fast.
    const auto worth = [](const HotEntry& e) { return e.keep_until_seconds + e.weight; };
    const HotEntry& coldest = *std::ranges::min_element(entries_, {}, worth);
    if (worth(coldest) >= worth(entry)) return;
    erase(coldest.inode);
  }
  entry.looked_at_seconds = ledger_.now_seconds;
  const auto place = std::ranges::lower_bound(entries_, entry.inode, {}, &HotEntry::inode);
  entries_.insert(place, std::move(entry));
  ++ledger_.hot_entries;
}

void HotSet::erase(std::uint64_t inode) {
  ledger_.hot_entries -=
      static_cast<std::int64_t>(std::erase_if(entries_, [inode](const HotEntry& e) { return e.inode == inode; }));
}

void HotSet::drop_expired() {
  const auto expired = [this](const HotEntry& e) { return e.keep_until_seconds < ledger_.now_seconds; };
  ledger_.hot_entries -= static_cast<std::int64_t>(std::erase_if(entries_, expired));
  if (entries_.empty()) entries_.shrink_to_fit();
}

}  // namespace headroom
