// A node that may take the drained pods. Internal to this folder.
#pragma once

#include <optional>
#include <string>

#include "analysis/admission/cpu_manager.h"
#include "analysis/drain/plan.h"

namespace headroom {

struct Demand {
  const Departure* departure = nullptr;
  ResourceList requests;  // with one of "pods"
  std::vector<ExclusiveNeed> exclusive;
  std::int64_t disk_bytes = 0;  // what a VM's disks can grow to
};

class Target {
 public:
  // `report` is null without a fresh one.
  Target(const v1::Node& node, const v1::NodeSummary* report);

  const v1::Node& node() const { return *node_; }
  bool has_report() const { return report_ != nullptr; }
  void charge(const ResourceList& requests) { requested_.add(requests); }

  // Why the pod cannot go here, in words that follow a count of nodes. Nothing if it can.
  std::optional<std::string> refusal(const Demand& demand) const;
  void take(const Demand& demand);
  // Of its CPU and memory, from 0 to 2.
  double free_share() const;

 private:
  std::optional<std::string> scheduler_refusal(const Demand& demand) const;
  std::optional<std::string> agent_refusal(const Demand& demand) const;

  const v1::Node* node_;
  const v1::NodeSummary* report_;
  ResourceList allocatable_;
  ResourceList requested_;
  mutable std::optional<CpuPool> pool_;  // built when first needed
  Quantity disk_taken_;
};

}  // namespace headroom
