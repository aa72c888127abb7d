// Agents that their kubelet has evicted. Such an agent cannot say so itself, and its last report would pass for fresh.
#pragma once

#include "base/document/json.h"
#include "kube/api.h"
#include "model/cluster.h"

namespace headroom {

class EvictedAgents {
 public:
  // Takes note of a pod if it is an agent's.
  void see(const Json& pod);
  // Lists the agents' pods, but only if a node with a report is under pressure. A refusal leaves them unknown.
  void ask(Api& api, const Cluster& cluster);

  // The kubelet's message, unless an agent runs on that node again.
  std::optional<std::string> on(const std::string& node) const;

 private:
  std::map<std::string, std::string> evicted_;
  std::set<std::string> running_;
};

}  // namespace headroom
