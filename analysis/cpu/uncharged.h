// CPUs that are held or unusable, but charged to nobody.
#pragma once

#include "analysis/context.h"

namespace headroom {

// Raises LeakedInitCpus and StrandedSiblings, adds their corrections to the report, and gives those CPUs.
CpuSet account_uncharged_cpus(Context& context);

void add_correction(v1::CpuReport& cpu, const std::string& reason, const std::string& pod, std::int64_t millis);

}  // namespace headroom
