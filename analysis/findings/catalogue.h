// Every kind of finding. What was not checked, the Node's conditions, silences and the metrics follow from this list.
#pragma once

#include <span>

#include "analysis/findings/rule.h"

namespace headroom {

struct ConditionKind {
  const char* type;
  const char* false_reason;
  const char* false_message;   // with {} for the horizon
  const char* unknown_reason;  // where no source has failed, but one is not there
};

struct FindingKind {
  std::string_view id;
  Rule* rule;
  v1::Finding::Severity severity;
  // How long it must last before it is published. Absent for the CPU Manager's reconcile period and a margin.
  std::optional<Seconds> settle;
  // While one of these is lacking, the rule's silence means nothing.
  std::vector<Source> needs;
  const ConditionKind* condition = nullptr;
};

std::span<const FindingKind> finding_kinds();
// For a finding of which only the id is known. Empty for that of a later release.
std::string_view general_fix(std::string_view id);
// The first carries the agent's heartbeat.
std::span<const ConditionKind> condition_kinds();

struct TrackedFinding : Finding {
  v1::Finding::Severity severity() const { return own_severity.value_or(kind->severity); }

  const FindingKind* kind = nullptr;
  std::optional<Instant> since;
  bool settled = false;
  bool silenced = false;
};

struct ConditionState {
  // While it is settling, what was published stands.
  enum class Status { kTrue, kFalse, kUnknown, kSettling };

  const ConditionKind* kind = nullptr;
  Status status = Status::kUnknown;
  std::string reason;
  std::string message;
  bool silenced = false;  // true only for findings that the operator wants no action on
};

struct FindingSet {
  std::vector<TrackedFinding> findings;  // the worst first
  std::vector<std::string> not_checked;
  std::vector<ConditionState> conditions;
};

FindingSet collect_findings(const Assessment& facts, HistoryTracker& tracker);

}  // namespace headroom
