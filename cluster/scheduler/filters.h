// kube-scheduler's filters, and the API server's refusals of a new pod: one row for each.
#pragma once

#include "analysis/admission/reasons.h"
#include "analysis/fixes/search.h"
#include "cluster/scheduler/filter_input.h"
#include "cluster/view.h"

namespace headroom {

struct Inquiry;

struct Filter : reason::FilterWords {
  static const Filter& of(const reason::Filtered& refusal) { return static_cast<const Filter&>(*refusal.rule); }

  // The subject of each of its refusals, such as a resource or a taint. Null where more than one node decides.
  std::vector<std::string> (*refuses)(const FilterInput&, const NodeWithReport&) = nullptr;
  // The term that failed, with the values on both sides. Without it the row's words serve.
  std::string (*witness)(const Inquiry&, const std::string& subject) = nullptr;
  std::vector<Remedy> (*remedies)(const Inquiry&, const std::string& subject) = nullptr;
};

// The rows that are not decided by one node.
extern const Filter kLimitRangeFilter;
extern const Filter kRuntimeClassFilter;
extern const Filter kMissingClaimFilter;
extern const Filter kUnboundClaimFilter;
extern const Filter kClaimInUseFilter;
extern const Filter kSpreadFilter;
extern const Filter kPodAffinityFilter;
extern const Filter kPodAntiAffinityFilter;

// Nothing if the node passes them.
std::optional<reason::Filtered> first_refusal(const FilterInput& pod, const NodeWithReport& node);
std::vector<reason::Filtered> all_refusals(const FilterInput& pod, const NodeWithReport& node);

}  // namespace headroom
