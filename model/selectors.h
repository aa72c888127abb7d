// Label selectors, node affinity and taints.
#pragma once

#include "base/result.h"
#include "model/pod.h"

namespace headroom {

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
bool tolerates(const v1::Pod& pod, const v1::Taint& taint);
bool tolerates_cordon(const v1::Pod& pod);
bool tolerates_memory_pressure(const v1::Pod& pod);
// The first that keeps the scheduler from the node. Null if there is none.
const v1::Taint* untolerated_taint(const v1::Pod& pod, const v1::Node& node);

}  // namespace headroom
