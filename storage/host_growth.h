// Finds the host's directories that have grown. It runs only while a disk is filling and no pod is the cause.
#pragma once

#include <map>
#include <memory>

#include "base/instant.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

struct GrowthQuery {
  std::string device;
  std::string local_path;   // any directory on it
  std::string root_prefix;  // of the host's paths, for this process
  Instant since;
  std::vector<std::string> passed_over;  // local paths that are accounted for otherwise
};

// One look. There is no earlier figure for a directory, so a file counts whole if it was made since then, and otherwise
// by what it has grown between looks: `first_sizes` carries that over.
std::vector<v1::DiskUsage::HostGrowth> find_host_growth(const GrowthQuery& query,
                                                        std::map<std::uint64_t, std::int64_t>& first_sizes);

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
