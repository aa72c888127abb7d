// The object whose pod template a fix edits.
#pragma once

#include "analysis/admission/admit.h"
#include "analysis/fixes/edits.h"
#include "analysis/fixes/search.h"

namespace headroom {

struct PodOwner {
  // By a stored pod's controller. Nothing for a static pod, or where a custom resource makes the pod.
  static std::optional<PodOwner> of(const v1::Pod& pod);
  // For the pod that a manifest of that kind describes.
  static std::optional<PodOwner> named(const std::string& kind, const v1::ObjectMeta& pod);

  // "Deployment web"
  std::string title() const { return kind + " " + name; }
  bool is_vm() const { return kind.starts_with("VirtualMachine"); }
  // The paths of `operations` start at the pod's spec.
  Remedy remedy(std::string summary, JsonValue operations, std::vector<std::string> side_effects = {}) const;
  // Applies those of the edits that are its own.
  Status apply(const std::vector<v1::Edit>& edits, v1::Pod& pod) const;

  std::string kind;
  std::string ns;
  std::string name;
  std::string spec_path;
};

// The operations that give a container these resources.
JsonValue set_resources(const v1::Pod& pod, const std::string& container, const v1::Resources& resources);
// Smaller requests with which the pod lacks no more of `resource` than `spare`. A limit that equalled its request still
// does, so that the pod keeps its class.
std::vector<Remedy> smaller_requests(const PodOwner& owner, const v1::Pod& stated, const NodeCapacity& node,
                                     const PodDemand& demand, const std::string& resource, Quantity spare);
// For one of the kubelet's refusals, or a risk.
std::vector<Remedy> remedies_for(const Reason& reason, const PodOwner& owner, const v1::Pod& stated,
                                 const NodeCapacity& node, const PodDemand& demand);

}  // namespace headroom
