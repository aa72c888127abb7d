// The files of a directory or an archive. Nothing is unpacked to disk, and no link is followed.
#pragma once

#include "base/pieces.h"

namespace headroom {

struct FileLimits {
  std::int64_t entries = 0;
  std::int64_t bytes = 0;  // of an archive, unpacked
};

// `path` starts below the top, and is empty where the top is a single file, compressed or not. A file is read only as
// far as its pieces are asked for.
using FileVisitor = std::function<Status(const std::string& path, const Pieces& content)>;

// `top` may be a pipe, or "-" for standard input.
Status for_each_file(const std::string& top, FileLimits limits, const FileVisitor& visit);

}  // namespace headroom
