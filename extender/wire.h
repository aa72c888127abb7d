// The scheduler's requests and their answers, as JSON. Pure.
#pragma once

#include <span>

#include "base/document/json.h"
#include "extender/ledger.h"

namespace headroom {

struct SchedulerRequest {
  static Result<SchedulerRequest> parse(std::string_view body);

  Json document;  // the names point into it
  PodFacts pod;
  std::vector<std::string_view> names;
  // Only from a scheduler without nodeCacheCapable, which wants them back.
  std::optional<std::vector<Json>> nodes;
  std::vector<PreemptionCandidate> candidates;
};

// With no refusals at all, every node passes.
std::string filter_answer(const SchedulerRequest& request, std::span<const Refusal* const> refusals);
std::string error_answer(std::string_view error);
std::string priorities_answer(const SchedulerRequest& request, std::span<const int> scores);
std::string preemption_answer(std::span<const PreemptionCandidate> candidates);

}  // namespace headroom
