// What an agent published, read from its Node. Pure.
#pragma once

#include "base/instant.h"
#include "summary/admission_record.h"

namespace headroom {

// Three missed heartbeats.
inline constexpr Seconds kStaleAfter = 15min;

// The annotation, and whether it can be believed at `now`.
v1::Fleet::Node read_report(const Node& node, Instant now);

// What the Node says, and what a fresh report adds. Its pods are not charged yet.
NodeCapacity published_capacity(const Node& node, const v1::Fleet::Node& report, AdmissionReader& reader);

}  // namespace headroom
