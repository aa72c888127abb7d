// A Snapshot from what `--from` names.
#pragma once

#include <string>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// A capture, or a directory of a node's ordinary files. Each of those may be left out, but none may be unreadable.
Result<v1::Snapshot> load_snapshot(const std::string& path);

}  // namespace headroom
