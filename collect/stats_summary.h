// The kubelet's /stats/summary as part of a Snapshot. Pure.
#pragma once

#include <string_view>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// Adds gauges and usage, and the figures of nodefs, imagefs and containerfs, which replace those from df.
// The Snapshot's pods tell which volumes count.
Status add_stats_summary(std::string_view text, v1::Snapshot& snapshot);
// Adds the summary too, but a failure leaves the Snapshot as it was, and is recorded with the three sources.
void record_stats_summary(const Result<std::string>& text, v1::Snapshot& snapshot);

}  // namespace headroom
