// Finds the host's directories that have grown. It runs only while a disk is filling and no pod's own
// storage is the cause.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/instant.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

struct GrowthQuery {
  std::string device;
  std::string local_path;   // any directory on it
  std::string root_prefix;  // of the host's paths, for this process
  Instant since;
  std::vector<std::string> passed_over;                                // local paths that are accounted for otherwise
  std::function<std::map<std::string, std::vector<int>>()> list_pods;  // each one's processes, by its name
};

class HostWriters;

class HostGrowthFinder {
 public:
  explicit HostGrowthFinder(GrowthQuery query);
  HostGrowthFinder(const HostGrowthFinder&) = delete;
  HostGrowthFinder& operator=(const HostGrowthFinder&) = delete;
  ~HostGrowthFinder();

  // There is no earlier figure for a directory, so a file counts whole if it was made since the query's time, and
  // otherwise by what it has grown since the first look.
  std::vector<v1::DiskUsage::HostGrowth> look();
  // Since the first look.
  std::int64_t bytes_lost() const;

 private:
  GrowthQuery query_;
  std::unique_ptr<HostWriters> writers_;
  std::int64_t first_available_;
  std::map<std::uint64_t, std::int64_t> first_sizes_;                // by inode
  std::optional<std::map<std::string, std::int64_t>> first_growth_;  // by directory
};

// Looks again and again, on a thread of its own, for as long as it exists.
class HostGrowthSearch {
 public:
  explicit HostGrowthSearch(GrowthQuery query);
  HostGrowthSearch(const HostGrowthSearch&) = delete;
  HostGrowthSearch& operator=(const HostGrowthSearch&) = delete;
  ~HostGrowthSearch();

  // Null until the first look has ended.
  std::shared_ptr<const std::vector<v1::DiskUsage::HostGrowth>> found() const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace headroom
