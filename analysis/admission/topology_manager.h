// Merges the resource managers' hints into one choice of NUMA nodes.
#pragma once

#include "analysis/admission/hints.h"
#include "model/kubelet_policy.h"

namespace headroom {

struct Affinity {
  NumaMask nodes = 0;  // none leaves the choice to each manager
  bool preferred = false;
};

// `lists` has one entry for each manager or device resource that has an opinion. Nothing if the policy refuses.
std::optional<Affinity> merge_hints(const std::vector<Hints>& lists, const Machine& machine,
                                    const AdmissionPolicy& policy, MaskSearch& search);

}  // namespace headroom
