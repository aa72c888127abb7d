// Label selectors, node affinity and taints.
#pragma once

#include "base/result.h"
#include "model/pod.h"

namespace headroom {

// `value` is null when the label is missing.
bool requirement_holds(std::string_view op, const google::protobuf::RepeatedPtrField<std::string>& values,
                       const std::string* value);
bool selects(const v1::LabelSelector& selector, const StringMap& labels);
// kubectl's syntax: "a=b,c!=d,e in (f,g),!h".
Result<v1::LabelSelector> parse_selector(std::string_view text);

// nodeSelector and required node affinity.
bool matches_node(const v1::Pod& pod, const v1::Node& node);
bool tolerates(const v1::Pod& pod, const v1::Taint& taint);

}  // namespace headroom
