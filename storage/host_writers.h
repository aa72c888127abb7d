// Says which pod has written what grew in a directory of the host. Internal to this folder.
#pragma once

#include <map>
#include <set>

#include "storage/host_growth.h"

namespace headroom {

class HostWriters {
 public:
  // Reads the pods' mounts, and what every process has written.
  void look(const GrowthQuery& query);

  // The directories on the device that are some pod's volume, the deepest first.
  std::vector<std::string> volumes() const;
  // Empty where the writer is the host, or cannot be told. `bytes` is the growth that has to be explained.
  std::string writer_of(const std::string& directory, std::int64_t bytes);

 private:
  int looks_ = 0;
  std::map<std::string, std::set<std::string>> mounted_by_;  // the pods, by directory
  std::map<int, std::int64_t> written_at_first_;             // by PID
  std::map<std::string, std::int64_t> written_;              // since then, by pod; the host has no name
  std::map<std::string, std::string> named_;                 // by directory, so that a name outlasts its pod
};

}  // namespace headroom
