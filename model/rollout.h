// How a controller replaces its pods when their template changes.
#pragma once

#include <string>

namespace headroom {

struct RolloutStrategy {
  // Each is a count or a percentage. By default every old pod may go before a new one has a place.
  std::string max_unavailable = "100%";
  std::string max_surge = "0";
};

}  // namespace headroom
