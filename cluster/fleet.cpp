#include "cluster/fleet.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "analysis/findings/catalogue.h"
#include "base/text.h"
#include "model/quantity.h"

namespace headroom {
namespace {

using Row = v1::Fleet::Node;

double least_share_left(const Row& row) {
  double least = 1;
  for (const v1::ResourceAccount& each : row.resources()) {
    if (each.has_left() && each.allocatable() > 0)
      least = std::min(least, static_cast<double>(each.left()) / static_cast<double>(each.allocatable()));
  }
  return least;
}

// Smaller is worse. What is known to be wrong comes before what is not known, and that before what is well.
auto badness(const Row& row) {
  const bool fresh = has_figures(row);
  const v1::Finding::Severity severity = fresh ? worst_severity(row.report()) : v1::Finding::SEVERITY_UNSPECIFIED;
  const int tier = severity == v1::Finding::CRITICAL || row.has_agent_evicted() ? 0
                   : severity == v1::Finding::WARNING                           ? 1
                   : row.agent() == Row::MISSING                                ? 3
                   : !fresh || !row.report().failed_sources().empty()           ? 2
                                                                                : 4;
  return std::tuple(tier,
                    row.has_seconds_to_pressure() ? row.seconds_to_pressure() : std::numeric_limits<double>::max(),
                    fresh ? -row.report().cpu().lost_cpus() : 0,
                    row.agent() == Row::MISSING ? least_share_left(row) : 0, std::string_view(row.name()));
}

void add_to_totals(const Row& row, v1::Fleet::Totals& totals) {
  totals.set_nodes(totals.nodes() + 1);
  if (row.agent() == Row::MISSING) totals.set_missing_agents(totals.missing_agents() + 1);
  if (row.agent() != Row::MISSING && row.agent() != Row::FRESH) totals.set_stale_agents(totals.stale_agents() + 1);
  if (!has_figures(row)) return;
  const v1::NodeSummary& summary = row.report();
  totals.set_nodes_with_findings(totals.nodes_with_findings() + (summary.findings().empty() ? 0 : 1));
  totals.set_lost_cpus(totals.lost_cpus() + summary.cpu().lost_cpus());
  totals.set_lost_cores(totals.lost_cores() +
                        static_cast<double>(summary.cpu().lost_cpus()) / std::max(summary.cpu().cpus_per_core(), 1));
  if (!summary.storage().has_corrected_allocatable_bytes()) return;
  const std::int64_t excess = summary.storage().allocatable_bytes() - summary.storage().corrected_allocatable_bytes();
  totals.set_overstated_storage_bytes((Quantity::from_value(totals.overstated_storage_bytes()) +
                                       Quantity::from_value(std::max<std::int64_t>(excess, 0)))
                                          .value());
}

// Kubernetes makes names from consonants and digits: five for a pod, and up to ten for a template's hash.
std::string workload_of(std::string_view pod, const std::string& node) {
  if (pod.ends_with("-" + node)) return std::string(pod.substr(0, pod.size() - node.size() - 1));
  const auto drop_generated = [&](std::size_t least, std::size_t most) {
    const std::size_t dash = pod.find_last_not_of("bcdfghjklmnpqrstvwxz2456789");
    const bool generated = dash != std::string_view::npos && pod[dash] == '-' && pod.size() - dash > least &&
                           pod.size() - dash <= most + 1;
    if (generated) pod = pod.substr(0, dash);
    return generated;
  };
  if (drop_generated(5, 5)) {
    drop_generated(6, 10);
  } else if (const std::size_t dash = pod.rfind('-');
             dash != std::string_view::npos && parse_int(pod.substr(dash + 1))) {
    pod = pod.substr(0, dash);  // a StatefulSet's
  }
  return std::string(pod);
}

void list_losses(v1::Fleet& fleet) {
  std::map<std::set<std::string>, v1::Fleet::Loss> losses;
  for (const Row& row : fleet.nodes()) {
    const v1::NodeSummary::Cpu& cpu = row.report().cpu();
    if (!has_figures(row) || cpu.lost_cpus() == 0) continue;
    std::set<std::string> workloads;
    for (const v1::NodeSummary::FindingRef& each : row.report().findings()) {
      if (each.has_pod() && (each.id() == "PhantomCpuRequest" || each.id() == "LeakedInitCpus"))
        workloads.insert(workload_of(each.pod(), row.name()));
    }
    v1::Fleet::Loss& loss = losses[workloads];
    loss.mutable_workloads()->Assign(workloads.begin(), workloads.end());
    loss.set_nodes(loss.nodes() + 1);
    loss.set_lost_cpus(loss.lost_cpus() + cpu.lost_cpus());
    loss.set_lost_cores(loss.lost_cores() + static_cast<double>(cpu.lost_cpus()) / std::max(cpu.cpus_per_core(), 1));
  }
  auto& listed = *fleet.mutable_totals()->mutable_losses();
  for (auto& [workloads, loss] : losses) listed.Add(std::move(loss));
  std::stable_sort(listed.pointer_begin(), listed.pointer_end(),
                   [](const auto* left, const auto* right) { return left->lost_cpus() > right->lost_cpus(); });
}

void group_findings(v1::Fleet& fleet) {
  std::map<std::pair<std::string, std::string>, v1::Fleet::FindingGroup> groups;
  for (const Row& row : fleet.nodes()) {
    for (const v1::NodeSummary::FindingRef& each : row.report().findings()) {
      if (!has_figures(row)) break;
      const std::string workload = each.has_pod() ? workload_of(each.pod(), row.name()) : "";
      v1::Fleet::FindingGroup& group = groups[{each.id(), workload}];
      group.set_id(each.id());
      group.set_severity(std::max(group.severity(), each.severity()));
      group.set_fix(std::string(general_fix(each.id())));
      if (each.has_pod()) group.set_workload(workload);
      if (group.nodes().empty() || *group.nodes().rbegin() != row.name()) group.add_nodes(row.name());
    }
  }
  auto& listed = *fleet.mutable_findings();
  for (auto& [key, group] : groups) listed.Add(std::move(group));
  std::stable_sort(listed.pointer_begin(), listed.pointer_end(), [](const auto* left, const auto* right) {
    return std::pair(left->severity(), left->nodes_size()) > std::pair(right->severity(), right->nodes_size());
  });
}

std::string pool_of(const Node& node, const std::string& label) {
  if (!label.empty()) return std::string(lookup(node.labels(), label));
  for (const char* key : {"karpenter.sh/nodepool", "cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup",
                          "kubernetes.azure.com/agentpool"}) {
    if (has_key(node.labels(), key)) return node.labels().at(key);
  }
  std::vector<std::string> roles;
  for (const auto& [key, value] : sorted(node.labels())) {
    if (key.starts_with("node-role.kubernetes.io/")) roles.emplace_back(split_once(key, '/').second);
  }
  return join(roles, ",");
}

// Nearly every node has a thousand of these, and they never run out.
bool is_token_resource(std::string_view resource) {
  return resource.starts_with("devices.kubevirt.io/") || resource.starts_with("headroom.internal/") ||
         resource.starts_with("management.workload.openshift.io/");
}

void total_pools(v1::Fleet& fleet) {
  std::map<std::string, std::pair<v1::Fleet::Pool, ResourceList>> pools;
  for (const Row& row : fleet.nodes()) {
    auto& [pool, free] = pools[row.pool()];
    pool.set_nodes(pool.nodes() + 1);
    if (!has_figures(row)) continue;
    const v1::NodeSummary::Cpu& cpu = row.report().cpu();
    const double step = std::max(cpu.cpus_per_core(), 1);
    if (cpu.has_exclusive_cpus_now()) {
      pool.set_free_cores(pool.free_cores() + cpu.exclusive_cpus_now() / step);
      pool.set_held_back_cores(pool.held_back_cores() + cpu.held_back_cpus() / step);
    }
    if (cpu.has_lost_cpus()) pool.set_lost_cores(pool.lost_cores() + cpu.lost_cpus() / step);
    if (ResourceList own; own.read("", row.free()) && !own.empty()) {
      pool.set_counted_nodes(pool.counted_nodes() + 1);
      free.add(own);
    }
  }
  for (auto& [name, totals] : pools) {
    totals.first.set_name(name);
    totals.second.write(*totals.first.mutable_free());
    *fleet.mutable_totals()->add_pools() = std::move(totals.first);
  }
}

}  // namespace

bool has_figures(const Row& row) {
  return row.agent() == Row::FRESH || (row.agent() == Row::MISSING && row.has_report());
}

bool needs_attention(const Row& row) {
  return row.agent() != Row::FRESH || !row.report().findings().empty() || !row.report().failed_sources().empty() ||
         row.report().cpu().lost_cpus() > 0;
}

void add_pool(const Node& node, const std::string& label, Row& row) {
  row.set_pool(pool_of(node, label));
  ResourceList requested;
  if (!has_figures(row) || !requested.read("", row.report().requested()) || requested.empty()) return;
  for (auto [resource, all] : node.allocatable) {
    if (!all.positive() || resource == kPods || resource == kEphemeralStorage || is_token_resource(resource)) continue;
    if (const v1::NodeSummary::Memory& memory = row.report().memory();
        resource == kMemory && memory.has_corrected_allocatable_bytes())
      all = Quantity::from_value(memory.corrected_allocatable_bytes(), true);
    (*row.mutable_free())[resource] = std::max(all - requested[resource], Quantity()).str();
  }
}

v1::Finding::Severity worst_severity(const v1::NodeSummary& summary) {
  v1::Finding::Severity worst = v1::Finding::SEVERITY_UNSPECIFIED;
  for (const v1::NodeSummary::FindingRef& each : summary.findings()) worst = std::max(worst, each.severity());
  return worst;
}

v1::Fleet total_fleet(std::vector<Row> nodes) {
  std::vector<std::pair<decltype(badness(Row())), Row*>> order;
  order.reserve(nodes.size());
  for (Row& row : nodes) order.emplace_back(badness(row), &row);
  std::ranges::sort(order);
  v1::Fleet fleet;
  v1::Fleet::Totals& totals = *fleet.mutable_totals();
  for (const auto& [rank, row] : order) {
    add_to_totals(*row, totals);
    *fleet.add_nodes() = std::move(*row);
  }
  group_findings(fleet);
  list_losses(fleet);
  total_pools(fleet);
  return fleet;
}

}  // namespace headroom
