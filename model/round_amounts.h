// Amounts of resources as people write them.
#pragma once

#include "model/resources.h"

namespace headroom {

bool is_in_bytes(std::string_view resource);
// To two significant digits of Mi or of millicores, and to whole Gi or CPUs where that is as near.
Quantity round_down(std::string_view resource, Quantity amount);
Quantity round_up(std::string_view resource, Quantity amount);
// As in a manifest where that is short, such as "512Mi", and otherwise such as "87.3 MiB".
std::string describe_amount(std::string_view resource, Quantity amount);

}  // namespace headroom
