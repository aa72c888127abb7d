// A node that may take the drained pods. Internal to this folder.
#pragma once

#include "analysis/admission/admit.h"
#include "analysis/cluster/plan.h"

namespace headroom {

struct Demand : PodDemand {
  const Departure* departure = nullptr;
};

struct Objection {
  std::string text;  // follows a count of nodes
  bool certain = true;
};

class Target {
 public:
  Target(NodeCapacity capacity, bool reported) : capacity_(std::move(capacity)), reported_(reported) {}

  const v1::Node& node() const { return *capacity_.node.get()->object; }
  bool has_report() const { return reported_; }
  void add_resident(const v1::Pod& pod);

  // Nothing if the pod can go here.
  std::optional<Objection> objection(const Demand& demand) const;
  void take(const Demand& demand) { charge(capacity_, demand, admit(capacity_, demand)); }
  // Of its CPU and memory, from 0 to 2.
  double free_share() const;

 private:
  std::optional<std::string> scheduler_refusal(const Demand& demand) const;

  NodeCapacity capacity_;
  bool reported_;
};

}  // namespace headroom
