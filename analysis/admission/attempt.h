// One pod's attempt at admission, shared by the stages of a fit. Internal to this folder.
#pragma once

#include <fmt/core.h>

#include "analysis/node_state.h"
#include "headroom/v1/fit.pb.h"
#include "headroom/v1/report.pb.h"

namespace headroom {

struct FitReason {
  std::string code;
  std::string message;
  std::string fix;
};

using FitReasons = std::vector<FitReason>;

struct Attempt {
  const NodeState& node;
  const v1::Report& report;
  const v1::Pod& pod;
  ResourceList requests;
  std::vector<ExclusiveNeed> needs;  // empty unless the policy is static
  CpuAdmission cpus;
  v1::Fit::Largest largest;
};

// The kubelet's refusals, stage by stage.
FitReasons pressure_refusals(const Attempt& attempt);
FitReasons cpu_manager_refusals(const Attempt& attempt);
FitReasons resource_refusals(const Attempt& attempt);
FitReasons placement_refusals(const Attempt& attempt);

// What is not modelled, or could not be read, and might turn an admission into a refusal or the reverse.
FitReasons failed_sources(const Attempt& attempt);
FitReasons unmodelled_choices(const Attempt& attempt);
FitReasons unmodelled_vetoes(const Attempt& attempt);

// Why an admitted pod would not be safe.
FitReasons risks(const Attempt& attempt, std::optional<std::int64_t> writes_bytes);

}  // namespace headroom
