// The output of `df`, as people paste it. Pure.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

struct DfRow {
  v1::Filesystem filesystem;  // its `path` is the mount point
  // `df -h` rounds up, so the true figures may be this low.
  std::int64_t least_capacity = 0;
  std::int64_t least_available = 0;
  bool seen_from_pod = false;

  bool rounded() const { return least_capacity != filesystem.capacity_bytes(); }
};

// The host's filesystems, also where df ran in a debug pod.
Result<std::vector<DfRow>> parse_df(std::string_view text);
// The row that holds `path`, or null.
const DfRow* df_row_of(const std::vector<DfRow>& rows, std::string_view path);

}  // namespace headroom
