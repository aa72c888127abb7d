#include "cluster/view.h"

#include <algorithm>

#include "analysis/admission/admit.h"
#include "base/text.h"
#include "summary/counted_pods.h"
#include "summary/read_back.h"

namespace headroom {
namespace {

void charge_uncounted(const ClusterView& view, NodeWithReport& node) {
  const CountedPods counted(*node.report);
  const AdmissionPolicy* policy = node.capacity.policy.get();
  std::vector<Footprint> writers;
  for (auto [stored, pod] : node.cluster_node->footprints) {
    if (policy != nullptr && pod.concerns(policy->cpu, policy->memory) && !counted.has_placed(pod)) {
      v1::Pod object = stored->object();
      object.clear_status();
      charge_pools(node.capacity, PodDemand(*Pod::parse(std::move(object))));
    }
    if (pod.migration_target && !counted.has_measured(pod))
      pod.disk.will_write(view.source_disk_bytes(stored->object()).value_or(0));
    if (pod.disk.bytes() > 0) writers.push_back(pod);
  }
  counted.charge_disks(node.capacity.disks, writers);
}

}  // namespace

std::optional<Attachment> attachment_of(const Cluster& cluster, std::string_view ns, const std::string& claim) {
  const auto found = cluster.ns(ns).claims.find(claim);
  if (found == cluster.ns(ns).claims.end()) return std::nullopt;
  const auto volume = cluster.volumes.find(found->second.volume);
  return volume == cluster.volumes.end() ? std::nullopt
                                         : std::optional(Attachment(volume->second.driver, volume->first));
}

Caveat without_agents(const std::vector<std::string>& nodes) {
  return Caveat::assumed(
      "kubelets with no agent admit what the scheduler sends",
      fmt::format("whole cores, NUMA and real disk space on {}: no fresh report from an agent", join_some(nodes, 5)));
}

std::int64_t NodeWithReport::volumes_of(const std::string& driver) const {
  std::int64_t count = 0;
  for (const auto& [volume, uses] : attachments) count += volume.first != driver ? 0 : volume.second.empty() ? uses : 1;
  return count;
}

void NodeWithReport::attach(const std::vector<Attachment>& volumes, int uses) {
  if (cluster_node->attach_limits.empty()) return;
  for (const Attachment& each : volumes) {
    attachments[each] += uses;
    if (attachments[each] <= 0) attachments.erase(each);
  }
}

void NodeWithReport::weigh() {
  free_share = 0;
  for (const std::string_view resource : {kCpu, kMemory}) {
    const auto all = static_cast<double>(parsed().allocatable[resource].millis());
    if (const ResourceList* requested = capacity.requested.get(); all > 0 && requested != nullptr)
      free_share += 1 - static_cast<double>((*requested)[resource].millis()) / all;
  }
}

ClusterView::ClusterView(const Cluster& objects, const std::map<std::string, NodeCapacity>& assessed)
    : cluster(objects) {
  AdmissionReader reader;
  std::deque<NodeWithReport> all;
  std::vector<std::pair<double, NodeWithReport*>> order;
  for (const ClusterNode* cluster_node : cluster.nodes()) {
    v1::Fleet::Node row = read_report(*cluster_node->node, cluster.time.value_or(Instant()));
    NodeWithReport& node =
        all.emplace_back(NodeWithReport{cluster_node, published_capacity(*cluster_node->node, row, reader)});
    if (row.agent() == v1::Fleet::Node::FRESH) node.report.reset(row.release_report());
    if (const auto own = assessed.find(cluster_node->name); own != assessed.end()) node.capacity = own->second;
    node.capacity.requested = cluster_node->requested;
    if (!cluster.has_read("pods")) node.capacity.requested = Gap{Source::kPodList, "no pods were listed", true};
    node.capacity.ports = cluster_node->ports;
    node.capacity.node = *cluster_node->node;
    node.attach(cluster_node->attached, 1);
    for (const auto& [ns, claim] : cluster_node->claims) {
      if (const auto volume = attachment_of(cluster, ns, claim)) node.attach({*volume}, 1);
    }
    node.kubelet_known = node.report != nullptr || assessed.contains(cluster_node->name);
    if (cluster.missing_pods && !cluster_node->has_all_pods)
      node.doubts.emplace_back(Gap{Source::kPodList, *cluster.missing_pods, true});
    if (!cluster_node->claims_cpus.empty())
      node.doubts.emplace_back(reason::NotModelled{
          fmt::format("a resource claim of {} takes CPUs or memory there", cluster_node->claims_cpus)});
    node.weigh();
    order.emplace_back(node.free_share, &node);
  }
  std::ranges::stable_sort(order, std::greater(), &std::pair<double, NodeWithReport*>::first);
  nodes.reserve(all.size());
  for (const auto& [share, node] : order) {
    index_[node->cluster_node] = nodes.size();
    nodes.push_back(std::move(*node));
  }
  for (NodeWithReport& node : nodes) {
    if (node.report != nullptr && !assessed.contains(node.cluster_node->name)) charge_uncounted(*this, node);
  }
}

const NodeWithReport* ClusterView::find(const ClusterNode* cluster_node) const {
  const auto found = index_.find(cluster_node);
  return found == index_.end() ? nullptr : &nodes[found->second];
}

std::optional<std::int64_t> ClusterView::vm_disk_bytes(const ClusterNode* cluster_node,
                                                       const std::string& launcher) const {
  const NodeWithReport* node = find(cluster_node);
  if (node == nullptr || node->report == nullptr) return std::nullopt;
  for (const v1::NodeSummary::VmDisk& disk : node->report->vm_disks()) {
    if (disk.pod() == launcher) return disk.actual_bytes() + disk.promised_bytes();
  }
  return std::nullopt;
}

std::optional<std::int64_t> ClusterView::source_disk_bytes(const v1::Pod& target) const {
  std::optional<std::int64_t> bytes;
  if (!is_migration_target(target)) return bytes;
  for (const StoredPod* launcher : cluster.launchers_of(vm_name_of(target))) {
    const std::string name = qualified_name(launcher->object().metadata());
    if (name != qualified_name(target.metadata())) bytes = std::max(bytes, vm_disk_bytes(launcher->cluster_node, name));
  }
  return bytes;
}

}  // namespace headroom
