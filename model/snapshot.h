// Small questions to a Snapshot, and its times.
#pragma once

#include <cmath>

#include "base/instant.h"
#include "headroom/v1/snapshot.pb.h"
#include "model/known.h"

namespace headroom {

using Sources = google::protobuf::RepeatedPtrField<v1::Source>;

inline Instant to_instant(const google::protobuf::Timestamp& time) {
  return from_unix(static_cast<double>(time.seconds()) + time.nanos() / 1e9);
}

// To the millisecond.
inline google::protobuf::Timestamp to_timestamp(Instant instant) {
  const std::int64_t millis = std::llround(unix_seconds(instant) * 1000);
  google::protobuf::Timestamp time;
  time.set_seconds(millis / 1000);
  time.set_nanos(static_cast<int>(std::abs(millis % 1000)) * 1'000'000);
  return time;
}

// One with no state where there is no record of it.
inline const v1::Source& source_record(const Sources& sources, Source source) {
  const auto found = std::ranges::find(sources, kSourceNames[source], &v1::Source::name);
  return found == sources.end() ? v1::Source::default_instance() : *found;
}

inline bool source_failed(const Sources& sources, Source source) {
  return source_record(sources, source).state() == v1::Source::FAILED;
}

inline const v1::Filesystem* find_filesystem(const v1::Snapshot& snapshot, v1::Filesystem::Role role) {
  for (const v1::Filesystem& each : snapshot.filesystems()) {
    if (each.role() == role) return &each;
  }
  return nullptr;
}

}  // namespace headroom
