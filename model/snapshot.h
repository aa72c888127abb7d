// Small questions to a Snapshot, and its times.
#pragma once

#include <cmath>

#include "headroom/v1/snapshot.pb.h"

namespace headroom {

using Sources = google::protobuf::RepeatedPtrField<v1::Source>;

inline double to_seconds(const google::protobuf::Timestamp& time) {
  return static_cast<double>(time.seconds()) + time.nanos() / 1e9;
}

inline google::protobuf::Timestamp to_timestamp(double unix_seconds) {
  google::protobuf::Timestamp time;
  time.set_seconds(static_cast<std::int64_t>(unix_seconds));
  time.set_nanos(static_cast<int>((unix_seconds - std::floor(unix_seconds)) * 1000) * 1'000'000);
  return time;
}

inline const v1::Source* failed_source(const Sources& sources, std::string_view name) {
  for (const v1::Source& each : sources) {
    if (each.name() == name && each.state() == v1::Source::FAILED) return &each;
  }
  return nullptr;
}

inline const v1::Filesystem* find_filesystem(const v1::Snapshot& snapshot, v1::Filesystem::Role role) {
  for (const v1::Filesystem& each : snapshot.filesystems()) {
    if (each.role() == role) return &each;
  }
  return nullptr;
}

inline bool isolates_local_storage(const v1::KubeletConfiguration& config) {
  return !config.has_local_storage_capacity_isolation() || config.local_storage_capacity_isolation();
}

}  // namespace headroom
