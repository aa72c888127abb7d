// A Snapshot as a file. Pure.
#pragma once

#include <string>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

std::string encode_capture(const v1::Snapshot& snapshot);
Result<v1::Snapshot> decode_capture(std::string_view text);

// What the rules take for granted in a Snapshot that came from a file.
Status check_snapshot(const v1::Snapshot& snapshot);
// Every amount is in range and every CPU list is one, however deep they lie.
Status check_amounts(const google::protobuf::Message& message);
Status check_history(const v1::History& history);

}  // namespace headroom
