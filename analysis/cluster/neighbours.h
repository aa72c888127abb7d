// Required pod affinity and anti-affinity. Internal to this folder.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "headroom/v1/objects.pb.h"

namespace headroom {

struct Resident {
  const v1::Pod* pod = nullptr;
  const v1::Node* node = nullptr;
};

// Where one pod may go, given the pods that are in place.
class Neighbourhood {
 public:
  Neighbourhood(const v1::Pod& pod, const std::vector<Resident>& residents);

  bool allows(const v1::Node& node) const;

 private:
  struct Wanted {
    std::string key;
    std::set<std::string> values;
    bool anywhere = false;  // it is the first of a group that keeps together
  };

  std::set<std::pair<std::string, std::string>> forbidden_;  // topology key and value
  std::vector<Wanted> wanted_;
};

}  // namespace headroom
