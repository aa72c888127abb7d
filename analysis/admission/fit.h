// Will this pod fit? An admission as the public answer.
#pragma once

#include "analysis/admission/admit.h"
#include "analysis/assessment.h"
#include "headroom/v1/fit.pb.h"

namespace headroom {

v1::Fit::Verdict public_verdict(Verdict verdict);
v1::Fit describe_admission(const NodeCapacity& node, const PodDemand& demand, const Admission& admission);

// On a node whose pods are known too, which tells a RuntimeClass's overhead and who holds the room.
v1::Fit check_fit(const Assessment& facts, Pod pod, std::optional<std::int64_t> writes_bytes);

struct PodOwner;
// Edits of the pod with which that node would take it.
std::vector<v1::Fix> fixes_for_fit(const Assessment& facts, const v1::Pod& stated, const PodOwner& owner,
                                   std::optional<std::int64_t> writes_bytes);

}  // namespace headroom
