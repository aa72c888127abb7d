// One spell of pressure, and its cause.
#pragma once

#include <map>

#include "model/snapshot.h"

namespace headroom {

struct Incident {
  static Incident of(const v1::Incident& stored);
  v1::Incident message() const;

  bool has_cause() const { return !culprit.empty() || outside_pods || !drivers.empty(); }

  std::string signal;
  Instant started{};
  Instant ended{};  // when it was last seen
  bool ongoing = false;
  std::string culprit;               // the pod whose growth explains most of the loss
  std::vector<std::string> drivers;  // where several pods together do
  bool outside_pods = false;
  std::vector<std::string> host_growth;
  std::vector<std::string> evicted;
  int more_evicted = 0;
  std::map<std::string, std::string> directories;  // of the host, by the pod that wrote there
};

}  // namespace headroom
