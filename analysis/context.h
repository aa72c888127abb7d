// What each rule is handed: the node, its past, and the report to write to.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "analysis/node_state.h"
#include "analysis/recall.h"
#include "model/names.h"

namespace headroom {

struct FindingText {
  std::string id;
  v1::Finding::Severity severity = v1::Finding::WARNING;
  std::string pod;  // empty for the node
  std::string message;
  std::vector<std::string> evidence;
  std::string fix;
};

struct Context {
  // Whether that finding, seen now, has lasted `seconds`.
  bool settled(const std::string& id, const std::string& pod, double seconds);
  // Files it as published, pending or silenced. True if it has lasted `settle_seconds`.
  bool raise(const FindingText& text, double settle_seconds = 0);
  void not_checked(const std::string& what) { report.add_not_checked(what); }

  const NodeState& node;
  Recall& recall;
  v1::Report& report;
};

}  // namespace headroom
