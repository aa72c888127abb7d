// The Memory Manager's Static policy, during one pod's admission.
#pragma once

#include <map>

#include "analysis/admission/reasons.h"
#include "analysis/admission/topology_manager.h"
#include "model/pod.h"

namespace headroom {

// The memory and the huge pages among these amounts.
ResourceList memory_types_of(const ResourceList& requests);

class MemoryManager {
 public:
  MemoryManager(MemoryPool pool, const Machine& machine, int minor)
      : pool_(std::move(pool)), machine_(&machine), minor_(minor) {}

  // Where they are empty, the kubelet's manager reports no opinion. They point into `wanted`.
  Hints hints(const ResourceList& wanted, MaskSearch& search) const;
  // The nodes of its memory, or why it gets none.
  std::variant<NumaMask, Reason> allocate(const Container& container, Affinity affinity, MaskSearch& search);

  // Once the pod runs, and its plain init containers' blocks are freed.
  MemoryPool left() const;
  // Nodes that are not given out alone.
  NumaMask grouped() const;

 private:
  struct Block {
    std::string resource;
    NumaMask nodes = 0;
    std::int64_t bytes = 0;
  };

  std::vector<Need> needs(const ResourceList& wanted, std::vector<std::int64_t> MemoryPool::Table::*column) const;
  bool may_share(NumaMask nodes) const;
  std::optional<Affinity> best_hint(const ResourceList& wanted, NumaMask holding, MaskSearch& search) const;
  void record(const Container& container, const std::string& resource, NumaMask nodes, std::int64_t bytes);

  MemoryPool pool_;
  const Machine* machine_;
  int minor_;
  std::map<std::pair<NumaMask, std::string>, std::int64_t> reusable_;
  std::vector<Block> init_blocks_;
};

}  // namespace headroom
