// Counts a tree that has too many directories to remember. It keeps only the path to where it stands.
#pragma once

#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "storage/usage/amount.h"
#include "storage/usage/file_status.h"

namespace headroom {

class SlowWalk {
 public:
  enum class State { kUnderWay, kDone, kFailed };
  struct Totals {
    DiskAmount amount;
    std::int64_t promised_bytes = 0;
    std::int64_t directories = 0;
  };

  // Takes the place of the counting. False keeps the walk out of a directory.
  using Visitor = std::function<bool(const SlowWalk& walk, const char* name, const FileStatus& status)>;

  SlowWalk(std::string root, UsageLedger& ledger, Visitor visit = nullptr)
      : root_(std::move(root)), ledger_(ledger), visit_(std::move(visit)) {}

  // Holds no descriptor between calls, so that it keeps no mount busy.
  State run(std::int64_t work);
  // The first levels of the path to the directory that is being listed: "" at the root, then "/a", "/a/b".
  std::string place(std::size_t levels) const;
  const Totals& totals() const { return totals_; }

 private:
  struct Level {
    std::string name;
    std::uint64_t inode = 0;
    std::int64_t offset = 0;
  };

  Fd open_level(int parent, const char* name, std::uint64_t inode);
  Fd resume();
  bool list(Fd& directory, std::int64_t work_limit);
  void count(int directory, const char* name, const FileStatus& status);

  std::string root_;
  UsageLedger& ledger_;
  Visitor visit_;
  std::uint64_t device_ = 0;
  std::vector<Level> path_;
  std::unordered_set<std::uint64_t> linked_;  // with no room left, every name counts
  Totals totals_;
};

}  // namespace headroom
