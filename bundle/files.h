// The files of a directory or an archive. Nothing is unpacked to disk, and no link is followed.
#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace headroom {

struct FileLimits {
  std::int64_t entries = 0;
  std::int64_t bytes = 0;  // of an archive, unpacked
};

// `path` starts below the top. A file is read only if `read` is called.
using FileReader = std::function<Result<std::string>()>;
using FileVisitor = std::function<void(const std::string& path, const FileReader& read)>;

// The error is `absent` if it is neither a directory nor an archive.
Status for_each_file(const std::string& top, FileLimits limits, const FileVisitor& visit);
Status for_each_file_in(const std::string& archive_bytes, FileLimits limits, const FileVisitor& visit);

}  // namespace headroom
