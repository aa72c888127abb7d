// Label selectors, node affinity and taints.
#pragma once

#include "base/result.h"
#include "model/pod.h"

namespace headroom {

inline constexpr const char* kCordonTaint = "node.kubernetes.io/unschedulable";

// `value` is null when the label is missing.
bool requirement_holds(std::string_view op, const google::protobuf::RepeatedPtrField<std::string>& values,
                       const std::string* value);
bool has_all_labels(const StringMap& wanted, const StringMap& labels);
bool selects(const v1::LabelSelector& selector, const StringMap& labels);
// kubectl's syntax: "a=b,c!=d,e in (f,g),!h,i>3".
Result<v1::LabelSelector> parse_selector(std::string_view text);

bool selects_node(const v1::Affinity::NodeSelector& selector, const v1::Node& node);
// nodeSelector and required node affinity.
bool matches_node(const v1::Pod& pod, const v1::Node& node);
// A requirement that a node does not meet.
struct FailedTerm {
  // "Its nodeSelector wants pool=a, and the node has pool=b."
  std::string describe(std::string_view set_by) const;

  v1::Requirement wanted;
  const std::string* found = nullptr;  // the node's value, if it has the label
  std::optional<int> term;             // among the nodeSelectorTerms; absent for a nodeSelector
  std::optional<int> expression;       // among that term's matchExpressions
};
// The failed requirements of the term that the node comes nearest to.
std::vector<FailedTerm> failed_terms(const v1::Affinity::NodeSelector& selector, const v1::Node& node);
std::vector<FailedTerm> failed_terms(const v1::Pod& pod, const v1::Node& node);

// The next three functions write kubectl's syntax.
std::string describe_requirement(const v1::Requirement& rule);
std::string describe_selector(const v1::LabelSelector& selector);
std::string describe_taint(const v1::Taint& taint);

bool tolerates(const v1::Pod& pod, const v1::Taint& taint);
// Whether the scheduler keeps the pod from a node with that taint.
bool keeps_away(const v1::Taint& taint, const v1::Pod& pod);
bool tolerates_cordon(const v1::Pod& pod);
bool tolerates_memory_pressure(const v1::Pod& pod);
// The first that keeps the scheduler from the node. Null if there is none.
const v1::Taint* untolerated_taint(const v1::Pod& pod, const v1::Node& node);

}  // namespace headroom
