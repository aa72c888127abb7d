#include "analysis/cluster/view.h"

#include <algorithm>

namespace headroom {

double Host::free_share() const {
  double share = 0;
  for (const std::string_view resource : {kCpu, kMemory}) {
    const auto all = static_cast<double>(site->node->allocatable[resource].millis());
    if (const ResourceList* requested = capacity.requested.get(); all > 0 && requested != nullptr)
      share += 1 - static_cast<double>((*requested)[resource].millis()) / all;
  }
  return share;
}

ClusterView::ClusterView(const Cluster& objects, std::vector<Host> all) : cluster(objects) {
  std::vector<std::pair<double, Host*>> order;
  order.reserve(all.size());
  for (Host& host : all) {
    host.capacity.requested = host.site->requested;
    host.capacity.ports = host.site->ports;
    order.emplace_back(host.free_share(), &host);
  }
  std::ranges::stable_sort(order, std::greater(), &std::pair<double, Host*>::first);
  hosts.reserve(all.size());
  for (const auto& [share, host] : order) {
    index_[host->site] = hosts.size();
    hosts.push_back(std::move(*host));
  }
}

const Host* ClusterView::find(const Site* site) const {
  const auto found = index_.find(site);
  return found == index_.end() ? nullptr : &hosts[found->second];
}

std::optional<std::int64_t> ClusterView::vm_disk_bytes(const Site* site, const std::string& launcher) const {
  const Host* host = find(site);
  if (host == nullptr || host->report == nullptr) return std::nullopt;
  for (const v1::NodeSummary::VmDisk& disk : host->report->vm_disks()) {
    if (disk.pod() == launcher) return disk.actual_bytes() + disk.promised_bytes();
  }
  return std::nullopt;
}

std::optional<std::int64_t> ClusterView::source_disk_bytes(const v1::Pod& target) const {
  std::optional<std::int64_t> bytes;
  if (!is_migration_target(target)) return bytes;
  for (const Resident* launcher : cluster.launchers_of(vm_name_of(target))) {
    const std::string name = qualified_name(launcher->object().metadata());
    if (name != qualified_name(target.metadata())) bytes = std::max(bytes, vm_disk_bytes(launcher->site, name));
  }
  return bytes;
}

}  // namespace headroom
