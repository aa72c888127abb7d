// What Headroom makes of each field of a pod's spec, a VM's and a PerformanceProfile's. None is ignored in silence.
#pragma once

#include <google/protobuf/message.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headroom {

// The fields of one type, with spaces between them. A modelled field's own type has a row too.
struct FieldClasses {
  bool has(std::string_view field) const;

  std::string_view type;
  std::string_view path;  // below the spec, where it has fields that are not modelled
  std::string_view modelled;
  std::string_view no_effect;  // on a verdict, as far as objects show
  std::string_view not_modelled;
};

std::span<const FieldClasses> pod_fields();
std::span<const FieldClasses> vm_fields();
std::span<const FieldClasses> profile_fields();

// The fields that are set and not modelled, such as "volumes.rbd".
std::vector<std::string> fields_not_modelled(const google::protobuf::Message& spec,
                                             std::span<const FieldClasses> table);

}  // namespace headroom
