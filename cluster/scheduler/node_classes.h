// Tells that no node takes a pod without asking each, as after the loss of the zone that it is tied to or spread over.
#pragma once

#include "cluster/scheduler/filter_input.h"
#include "cluster/scheduler/neighbours.h"
#include "cluster/view.h"

namespace headroom {

// The targets, in classes that neither the filters of a node's own state nor one topology key tell apart.
class NodeClasses {
 public:
  // The part of a pod on which the classes rest. Most workloads have the same.
  static FilterInput without_load(const FilterInput& pod);

  NodeClasses(const ClusterView& view, const v1::LabelSelector& targets, const FilterInput& pod,
              const std::string& topology_key);

  // How many nodes give each refusal. Nothing unless every target that is not cordoned refuses the pod, by its own
  // state or by a rule of `neighbours` over the topology key.
  std::optional<std::map<reason::Filtered, int>> all_refuse(const Neighbourhood& neighbours,
                                                            const std::vector<const NodeWithReport*>& cordoned) const;

 private:
  struct Class {
    const NodeWithReport* sample = nullptr;
    std::optional<reason::Filtered> refusal;
    int size = 0;
  };

  const NodeWithReport* first_node_;
  std::string topology_key_;
  std::vector<Class> classes_;
  std::vector<std::optional<std::size_t>> class_of_;  // in the view's order; nothing for a node that is no target
};

}  // namespace headroom
