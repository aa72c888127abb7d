// The output of `df -k` or `df -B1`. Pure.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// Each filesystem's `path` is its mount point.
Result<std::vector<v1::Filesystem>> parse_df(std::string_view text);
// The row that holds `path`, or null.
const v1::Filesystem* df_row_of(const std::vector<v1::Filesystem>& rows, std::string_view path);

}  // namespace headroom
