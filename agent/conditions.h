// What a sample says on the Node: its conditions, its extended resource and its Events. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/sample.h"
#include "kube/node_patch.h"

namespace headroom {

// Nothing while a finding is still pending: the condition then stays as it is. Transition times are left empty.
std::optional<NodeCondition> cpu_condition(const v1::Report& report);
NodeCondition disk_condition(const v1::Report& report);

// A total: the scheduler itself subtracts what pods request of it.
std::optional<std::int64_t> advertised_exclusive_cpus(const NodeSample& sample);

struct NodeEvent {
  std::string key() const { return reason + "/" + uid; }

  std::string reason;
  std::string note;
  std::string kind;  // Pod or Node
  std::string space;
  std::string name;
  std::string uid;
};

// One for each warning, and for the culprit and the first victim of a forecast.
std::vector<NodeEvent> wanted_events(const NodeSample& sample);
ApiRequest event_request(const NodeEvent& event, const std::string& node_name, double now);

}  // namespace headroom
