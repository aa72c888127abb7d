// The few figures that an agent publishes on its Node.
#pragma once

#include "analysis/analyze.h"
#include "headroom/v1/fleet.pb.h"

namespace headroom {

// As JSON it stays under 4 KiB, unless the machine's own description is larger: the lists give way.
v1::NodeSummary summarize(const Analysis& sample, const std::optional<v1::NodeSummary::Endpoint>& endpoint = {});

// Whether `now` is worth a write. Memory, disks and instants drift, so they count only when they move much.
bool differs_much(const v1::NodeSummary& published, const v1::NodeSummary& now, Instant time);

}  // namespace headroom
