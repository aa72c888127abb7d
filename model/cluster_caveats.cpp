// What each kind of object means for a verdict when it was not read.
#include <algorithm>

#include "model/cluster.h"

namespace headroom {
namespace {

struct Lack {
  std::string_view resource;
  const char* subject;     // what cannot be checked without it
  const char* assumption;  // for a file that leaves it out
  bool in_every_bundle;    // a bundle without it is incomplete, where others are collected by few tools
};

constexpr const char* kReachable = "its volumes can be reached from any node";

constexpr auto kLacks = std::to_array<Lack>({
    {"poddisruptionbudgets", "disruption budgets", "there are no PodDisruptionBudgets", true},
    {"resourcequotas", "quotas", "there are no ResourceQuotas", false},
    {"clusterresourcequotas", "quotas across namespaces", "there are no ClusterResourceQuotas", false},
    {"applicationawareresourcequotas", "application-aware quotas", "there are no application-aware quotas", false},
    {"limitranges", "defaults and bounds of namespaces", "there are no LimitRanges", false},
    {"persistentvolumeclaims", "where a volume lies", kReachable, true},
    {"persistentvolumes", "where a volume lies", kReachable, true},
    {"csinodes", "how many volumes a node can attach", "any node can attach its volumes", false},
    {"volumeattachments", "volumes that are attached with no pod", "only pods hold attachments", false},
    {"namespaces", "namespaces' labels", "namespaces have no labels but their names", false},
    {"runtimeclasses", "the nodes of its RuntimeClass", "its RuntimeClass runs on any node", false},
    {"nodemaintenances", "planned maintenance", "no node is under maintenance", false},
    {"virtualmachineinstances", "how VMs leave", "there are no VMs", true},
    {"replicas", "Longhorn's replicas", "no node has a Longhorn volume's last replica", false},
    {"nodes", "some nodes", "there are no other nodes", true},
});

}  // namespace

Caveat Cluster::lacks(std::string_view resource) const {
  const Lack& lack = *std::ranges::find(kLacks, resource, &Lack::resource);
  if (const auto why = unlisted.find(resource); why != unlisted.end())
    return Caveat::doubt(fmt::format("{}: {}", lack.subject, why->second));
  const std::string text = fmt::format("{}: the {} has no {}; add `kubectl get {} -A -o yaml` to it", lack.subject,
                                       origin == Origin::kBundle ? "bundle" : "file", resource, resource);
  return origin == Origin::kBundle && lack.in_every_bundle ? Caveat::doubt(text)
                                                           : Caveat::assumed(lack.assumption, text);
}

void Cluster::note_unlisted(std::string_view resource, Caveats& caveats) const {
  if (unlisted.contains(resource)) caveats.add(lacks(resource));
}

}  // namespace headroom
