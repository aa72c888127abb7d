// What a rule returns. It sees the Assessment alone, so no rule depends on another.
#pragma once

#include <fmt/core.h>

#include "analysis/assessment.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {

struct Finding {
  std::string pod;  // empty for the node
  std::string container;
  std::string cause;
  std::string message;
  std::vector<std::string> evidence;
  std::string fix;
  std::string identity;                               // what it is about, where the pod that it names keeps changing
  std::optional<v1::Finding::Severity> own_severity;  // in place of the catalogue's

  // For the Node's condition. Neither holds a countdown: each change goes to every watcher of Nodes.
  std::string reason;  // the finding's id unless given
  std::string brief;
  // Pods that get an Event, where the finding itself is about the node.
  std::string culprit;
  std::string victim;
};

struct Findings {
  std::vector<Finding> found;
  std::optional<Gap> gap;  // what the rule could not see, beyond the sources that the catalogue lists for it
  bool unsettled = false;  // it will know shortly
};

// "At this pace, 8.00 MiB/s, the remaining 1.50 GiB will be used up in about 3m12s." The trend has a time left.
// Without a `unit` the amounts are bytes.
std::string describe_pace(const Trend& trend, std::string_view unit = {});

using Rule = Findings(const Assessment& facts);

}  // namespace headroom
