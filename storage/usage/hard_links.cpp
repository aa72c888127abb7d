#include "storage/usage/hard_links.h"

namespace headroom {

bool HardLinkClaims::claim(std::uint64_t inode, DirectoryId directory) {
  constexpr std::int64_t kPerTracker = 200'000;
  constexpr std::size_t kAlwaysAllowed = 256;
  const Claim fresh{directory, table_[directory].running_scan};
  if (const auto known = claims_.find(inode); known != claims_.end()) {
    Claim& old = known->second;
    if (old.directory == directory ? old.scan == fresh.scan : stands(old)) return false;
    old = fresh;
  } else if (claims_.size() < kAlwaysAllowed || ledger_.hard_links < kPerTracker) {
    claims_.emplace(inode, fresh);
    ++ledger_.hard_links;
  }
  return true;
}

void HardLinkClaims::drop_lapsed() {
  ledger_.hard_links -=
      static_cast<std::int64_t>(std::erase_if(claims_, [this](const auto& entry) { return !stands(entry.second); }));
}

bool HardLinkClaims::stands(Claim claim) const {
  const DirectoryNode& node = table_[claim.directory];
  return claim.scan == node.finished_scan || claim.scan == node.running_scan;
}

}  // namespace headroom
