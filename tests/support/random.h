// Seeded nodes and pods for property tests.
#pragma once

#include <rapidcheck.h>

#include <functional>

#include "tests/support/expect.h"

namespace headroom {

// Seeded, so that a failure can be had again. Set RC_PARAMS for other seeds or more cases.
void check_property(const std::function<void()>& property);

std::int64_t any_wide(std::int64_t least, std::int64_t most);
inline int any_between(int least, int most) { return static_cast<int>(any_wide(least, most)); }
std::string any_choice(const std::vector<std::string>& choices);

Pod any_pod();
// With any policy, and the pods that it admitted of a few that were offered. `layer` goes on top of its scene.
v1::Snapshot any_busy_node(const std::string& layer = "");

}  // namespace headroom
