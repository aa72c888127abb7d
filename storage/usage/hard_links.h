// Counts a file with several names once in a root, although its directories are scanned at different times.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "storage/usage/amount.h"
#include "storage/usage/directory_table.h"

namespace headroom {

// The first scan to meet an inode claims it. The claim lapses when a later scan of that directory does not renew it.
class HardLinkClaims {
 public:
  HardLinkClaims(const DirectoryTable& table, UsageLedger& ledger) : table_(table), ledger_(ledger) {}
  HardLinkClaims(const HardLinkClaims&) = delete;
  HardLinkClaims& operator=(const HardLinkClaims&) = delete;
  ~HardLinkClaims() { ledger_.hard_links -= static_cast<std::int64_t>(claims_.size()); }

  // True if the running scan of `directory` is to count the file. With no room left, every name counts.
  bool claim(std::uint64_t inode, DirectoryId directory);
  void drop_lapsed();

 private:
  struct Claim {
    DirectoryId directory = kNoDirectory;
    std::uint32_t scan = 0;
  };
  bool stands(Claim claim) const;

  const DirectoryTable& table_;
  UsageLedger& ledger_;
  std::unordered_map<std::uint64_t, Claim> claims_;
};

}  // namespace headroom
