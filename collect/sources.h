// Records how each reader fared.
#pragma once

#include "base/clock.h"
#include "base/result.h"
#include "base/text.h"
#include "model/snapshot.h"

namespace headroom {

// Replaces an earlier record of it.
inline v1::Source& record_source(v1::Snapshot& snapshot, Source name, const Status& status) {
  auto& sources = *snapshot.mutable_sources();
  const auto earlier = std::ranges::find(sources, kSourceNames[name], &v1::Source::name);
  v1::Source& source = earlier != sources.end() ? *earlier : *sources.Add();
  source.Clear();
  source.set_name(kSourceNames[name]);
  source.set_state(status ? v1::Source::OK : status.error().absent ? v1::Source::ABSENT : v1::Source::FAILED);
  source.set_detail(printable(status.error().message));
  return source;
}

template <class Read>
void run_source(v1::Snapshot& snapshot, Source name, Read read) {
  const Uptime started = uptime();
  const Status status = read();
  const Seconds took = std::chrono::round<std::chrono::microseconds>(uptime() - started);
  record_source(snapshot, name, status).set_duration_seconds(took.count());
}

// Moves a value into its place in a Snapshot. `place` is called only on success, since that makes the field present.
template <class Value, class Place>
Status store_in(Result<Value> result, Place place) {
  if (!result) return result.error();
  *place() = *std::move(result);
  return {};
}

}  // namespace headroom
