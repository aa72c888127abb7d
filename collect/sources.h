// Records how each reader fared.
#pragma once

#include "base/clock.h"
#include "base/result.h"
#include "base/text.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// Replaces an earlier record of the same name.
inline void record_source(v1::Snapshot& snapshot, const char* name, const Status& status, double seconds = 0) {
  auto& sources = *snapshot.mutable_sources();
  const auto earlier = std::ranges::find(sources, name, &v1::Source::name);
  v1::Source& source = earlier != sources.end() ? *earlier : *sources.Add();
  source.set_name(name);
  source.set_state(status ? v1::Source::OK : status.error().absent ? v1::Source::ABSENT : v1::Source::FAILED);
  source.set_detail(printable(status.error().message));
  source.set_duration_seconds(seconds);
}

template <class Read>
void run_source(v1::Snapshot& snapshot, const char* name, Read read) {
  const double started = steady_seconds();
  const Status status = read();
  record_source(snapshot, name, status,
                static_cast<double>(static_cast<long>((steady_seconds() - started) * 1e6)) / 1e6);
}

// Moves a value into its place in a Snapshot. `place` is called only on success, since that makes the field present.
template <class Value, class Place>
Status store_in(Result<Value> result, Place place) {
  if (!result) return result.error();
  *place() = *std::move(result);
  return {};
}

}  // namespace headroom
