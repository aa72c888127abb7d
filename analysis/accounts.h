// Each resource of a node, from its capacity down to what is left.
#pragma once

#include "headroom/v1/report.pb.h"
#include "model/kubelet_policy.h"
#include "model/node.h"

namespace headroom {

// Each figure but the first two may be unknown, and makes the accounts finer where it is known.
struct AccountSources {
  const ResourceList& capacity;
  const ResourceList& allocatable;
  const ResourceList* requested = nullptr;
  const KubeletPolicy* policy = nullptr;
  ResourceList used;
};

// CPU, memory, disk and pod slots first, and then the huge pages and devices that the node has any of.
std::vector<v1::ResourceAccount> account_resources(const AccountSources& sources);
std::string describe_account_amount(std::string_view resource, std::int64_t amount);

// A sentence on what is kept from pods, where that outweighs their requests or idle huge pages would make up for the
// shortage. Otherwise empty.
std::string outweighing_deductions(const Node& node, const ResourceList& requested, const std::string& resource,
                                   Quantity needed);

}  // namespace headroom
