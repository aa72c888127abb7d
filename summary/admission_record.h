// The part of the annotation from which admit() can be run elsewhere, in both directions.
#pragma once

#include <map>

#include "headroom/v1/fleet.pb.h"
#include "model/node_capacity.h"

namespace headroom {

// A pool that is unknown is left out.
v1::NodeSummary::Admission record_admission(const NodeCapacity& capacity);

class AdmissionReader {
 public:
  // Fills in the policy and the pools that the summary holds, and leaves the others as they are. Whoever may write a
  // Node's status wrote it, so a part that makes no sense counts as one that is not there.
  void read(const v1::NodeSummary& summary, NodeCapacity& capacity);

 private:
  std::shared_ptr<const Machine> machine_of(const v1::NodeSummary::Layout& layout);

  std::map<std::string, std::weak_ptr<const Machine>> machines_;  // a fleet has few kinds
};

}  // namespace headroom
