// The most that a node would admit.
#pragma once

#include "analysis/admission/admit.h"
#include "headroom/v1/fit.pb.h"

namespace headroom {

// The most exclusive CPUs that one container can get, as far as CPUs alone decide.
int largest_container(const CpuPool& pool, const AdmissionPolicy& policy, Quantity spare);

// With the overhead and the class of `like`. Its figures fit all at once; one that cannot be told is absent.
v1::Fit::Largest largest_pod(const NodeCapacity& node, const PodDemand& like);

}  // namespace headroom
