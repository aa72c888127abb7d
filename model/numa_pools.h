// What the Memory Manager and the Device Manager have left to give.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/machine.h"

namespace headroom {

struct MemoryPool {
  // Ordinary memory, or huge pages of one size. Both lists go by NUMA node.
  struct Table {
    std::string resource;
    std::vector<std::int64_t> allocatable;
    std::vector<std::int64_t> free;
  };
  // A node serves either containers that lie on it alone, or those of one group of nodes.
  struct Use {
    int assignments = 0;
    NumaMask cells = 0;  // the last mask assigned on it; without assignments it does not count
  };

  // Null for a size of page that the machine lacks.
  const Table* table(std::string_view resource) const;
  // Records a block. `bytes` empties the nodes in ascending order.
  void take(std::string_view resource, NumaMask nodes, std::int64_t bytes);
  void release(std::string_view resource, NumaMask nodes, std::int64_t bytes);

  std::vector<Table> tables;
  std::vector<Use> uses;
};

// Devices of one plugin that lie on the same NUMA nodes. The kubelet cannot tell them apart.
struct DeviceGroup {
  std::string resource;
  NumaMask nodes = 0;  // none for devices without a place
  int total = 0;       // those that are held included
  int free = 0;
  int unseen = 0;  // unhealthy, so that nothing says where they lie
};

// By resource and nodes. An extended resource that has no group is no plugin's.
using DevicePool = std::vector<DeviceGroup>;

}  // namespace headroom
