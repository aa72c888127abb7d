// The machine's CPUs and memory, through hwloc.
#pragma once

#include <string>

#include "base/host_root.h"
#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// What `lstopo --disallowed --of xml` wrote. Sets environment variables: call it before any thread starts.
Result<v1::Topology> topology_from_xml(const std::string& xml);

class TopologyReader {
 public:
  // hwloc takes its root from the environment: construct this before any thread starts.
  explicit TopologyReader(HostRoot root);

  // The whole machine, whatever this process may run on. hwloc is asked again only when the online CPUs change.
  Result<v1::Topology> read();

 private:
  HostRoot root_;
  std::string online_;
  v1::Topology cpus_;
};

}  // namespace headroom
