// Places a drain's pods on the other nodes, one after another. Internal to this folder.
#pragma once

#include "cluster/drain/plan.h"

namespace headroom {

struct Outcome {
  const Departure* departure = nullptr;
  const NodeWithReport* host = nullptr;  // null if it is stranded
  // Without a host: how many nodes gave each reason, and whether one of them could not be judged.
  std::map<std::string, int> refusals;
  bool doubtful = false;
  // A node that passes the scheduler's filters and is at least as empty, but is ruled out by its agent's report.
  struct RejectingNode {
    const NodeWithReport* host = nullptr;
    std::string reason;
    bool preferred = false;  // it is emptier
    bool rejects = false;    // otherwise the pod would only be at risk there
  };
  std::optional<RejectingNode> rejecting;
};

// The scheduler spreads pods; packing them shows whether they could fit at all.
enum class Strategy { kSpread, kPack };

std::vector<Outcome> try_placing(const DrainPlan& plan, const std::vector<const Departure*>& order, Strategy strategy);

}  // namespace headroom
