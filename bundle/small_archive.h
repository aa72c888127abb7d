// A .tar.gz in memory that holds thousands of tiny files, as a node's sysinfo.tgz does. Pure.
#pragma once

#include <functional>
#include <string_view>

#include "base/result.h"

namespace headroom {

// Visits each regular file. Only ustar's own fields are read, so a path of over 100 bytes may come cut short.
Status for_each_small_file(std::string_view tar_gz,
                           const std::function<void(std::string_view path, std::string_view content)>& visit);

}  // namespace headroom
