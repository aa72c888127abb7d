// The pod or the workload that `explain` is asked about, and the Events that bear on it. Pure.
#pragma once

#include "base/document/json.h"
#include "model/subjects.h"

namespace headroom {

struct SubjectKind {
  std::string_view kind;
  std::string_view group_path;
  std::string_view resource;
  std::string_view short_name;
};

// By any of kubectl's spellings: "deploy", "deployments", "Deployment" or "deployment.apps". Null for any other word.
const SubjectKind* find_subject_kind(std::string_view word);

Result<PodToExplain> decode_subject(const Json& pod);
// Reads the workload's counts and conditions.
void decode_workload(const Json& object, WorkloadToExplain& workload);

// Of either API group.
struct Event {
  explicit Event(const Json& object);

  std::string kind;
  std::string name;
  std::string uid;
  bool is_warning = false;
  std::string reason;
  std::string message;
  std::vector<Instant> times;  // the first and the last
};

}  // namespace headroom
