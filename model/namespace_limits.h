// Quotas and LimitRanges, parsed once.
#pragma once

#include <set>

#include "headroom/internal/v1/cluster.pb.h"
#include "model/resources.h"

namespace headroom {

// A ResourceQuota, or OpenShift's ClusterResourceQuota.
struct Quota {
  using Scope = internal::v1::ResourceQuota::Scope;
  static Result<Quota> parse(const internal::v1::ResourceQuota& object);
  static Result<Quota> parse(const internal::v1::ClusterResourceQuota& object);

  std::string name;
  std::set<std::string, std::less<>> namespaces;
  std::vector<Scope> scopes;
  ResourceList hard;                 // by the quota's own keys, such as "limits.cpu"
  std::optional<ResourceList> used;  // absent until its controller has counted
  bool cluster_wide = false;
  bool from_rancher = false;
};

// One item of a LimitRange.
struct Limits {
  static Result<std::vector<Limits>> parse(const internal::v1::LimitRange& object);

  std::string range;
  bool of_container = false;  // otherwise of the pod
  ResourceList min;
  ResourceList max;
  ResourceList default_limit;
  ResourceList default_request;
  ResourceList ratio;
};

}  // namespace headroom
