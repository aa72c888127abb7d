// Which pods are runs of the same work.
#pragma once

#include "model/pod.h"

namespace headroom {

// A name without its numbers, hashes and generated suffixes: "build-pr-1234-x7k2p" gives "build-pr".
std::string name_stem(std::string_view name);

// A key that all pods of one workload share, and no others. Jobs and bare pods are often named anew for each
// run, so they go by the stem of their name and by their containers' names.
std::string workload_key(const Pod& pod);

}  // namespace headroom
