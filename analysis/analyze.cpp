#include "analysis/analyze.h"

#include <algorithm>

#include "analysis/cpu/accounts.h"
#include "analysis/cpu/placement.h"
#include "analysis/cpu/restart.h"
#include "analysis/overhead.h"
#include "analysis/storage/devices.h"
#include "analysis/storage/limits.h"
#include "analysis/storage/pressure.h"
#include "model/kubelet_settings.h"
#include "model/version.h"

namespace headroom {
namespace {

void list_not_checked(Context& context) {
  const v1::Snapshot& snapshot = context.node.snapshot;
  const auto unless = [&](bool known, const char* what) {
    if (!known) context.not_checked(what);
  };
  unless(snapshot.has_topology(), "exclusive CPUs: no topology");
  unless(snapshot.has_kubelet(), "reservations and eviction thresholds: no kubelet configuration");
  unless(snapshot.has_pods(), "requests, and all that rests on them: no pods");
  unless(snapshot.has_cgroups(), "where pods really run (phantom requests, cpuset drift): no cgroup v2 tree");
  unless(snapshot.has_checkpoint() || context.node.config().cpu_manager_policy() != "static",
         "whether the kubelet can restart: no CPU checkpoint");
  unless(snapshot.cgroups().has_runtime_cpus() || context.node.held.empty(), "thread affinity: no processes");
  unless(layout_of(snapshot).has_value(), "disk thresholds: nodefs or imagefs is unknown");
  unless(snapshot.has_usage(), "each pod's disk usage, and the order of eviction: not measured");
  unless(!snapshot.has_usage() || snapshot.usage().deleted_files_known(), "deleted files that are still open");
  unless(std::ranges::none_of(snapshot.usage().pods(), &v1::DiskUsage::Pod::incomplete),
         "some pods' directories: not measured yet");
  unless(snapshot.origin() == v1::Snapshot::AGENT, "trends: they need the agent's history");
}

void describe_node(const NodeState& node, v1::Report& report) {
  const v1::Snapshot& snapshot = node.snapshot;
  report.set_node_name(snapshot.node_name());
  if (snapshot.has_time()) *report.mutable_time() = snapshot.time();
  report.set_estimate(snapshot.pods().estimate());
  report.set_horizon_seconds(node.horizon_seconds());
  *report.mutable_sources() = snapshot.sources();
  report.set_kubernetes_version(snapshot.node().status().node_info().kubelet_version());
  if (!parse_version(report.kubernetes_version())) {
    report.set_kubernetes_version(fmt::format("v1.{}", kAssumedKubernetesMinor));
    report.add_notes(fmt::format("Kubernetes 1.{} is assumed: no Node gives its version.", kAssumedKubernetesMinor));
  }
  if (report.estimate()) {
    report.add_notes("Requests are an estimate from the runtime and the static manifests, without the API server.");
  }
  if (snapshot.kubelet().has_config_after_restart()) {
    report.add_notes("The kubelet's configuration on disk differs from the one that it is running with.");
  }
  for (const std::string& note : node.notes) report.add_notes(note);
  for (const auto& [name, value] : flatten_settings(node.config())) {
    v1::Setting& setting = *report.add_kubelet_settings();
    setting.set_name(name);
    setting.set_value(value);
    setting.set_source(std::string(lookup(snapshot.kubelet().value_sources(), name)));
  }
  if (node.allocatable.has(kMemory)) report.mutable_memory()->set_allocatable_bytes(node.allocatable[kMemory].value());
  if (node.pods_known()) report.mutable_memory()->set_requested_bytes(node.requested[kMemory].value());
}

}  // namespace

Analysis analyze(const NodeState& node) {
  Analysis analysis;
  v1::Report& report = analysis.report;
  Recall recall(node.snapshot);
  Context context{node, recall, report};
  describe_node(node, report);
  list_not_checked(context);

  account_cpus(context);
  check_placement(context);
  check_restart(context);
  account_overhead(context);

  const std::vector<SignalState> signals = observe_signals(node);
  account_devices(context, signals);
  forecast_pressure(context, signals, account_pod_storage(context));
  forecast_limits(context);

  std::stable_sort(
      report.mutable_findings()->pointer_begin(), report.mutable_findings()->pointer_end(),
      [](const v1::Finding* left, const v1::Finding* right) { return left->severity() > right->severity(); });
  analysis.history = recall.finish();
  return analysis;
}

v1::Report brief_report(const v1::Report& report) {
  v1::Report brief = report;
  brief.clear_overheads();
  brief.clear_kubelet_settings();
  brief.mutable_cpu()->clear_assignments();
  for (v1::CpuReport::Numa& numa : *brief.mutable_cpu()->mutable_numa()) numa.clear_cores();
  brief.mutable_storage()->clear_pods();
  brief.mutable_storage()->clear_limits();
  brief.mutable_storage()->clear_eviction_order();
  brief.mutable_storage()->clear_growing();
  for (v1::Signal& signal : *brief.mutable_signals()) signal.clear_eviction_order();
  return v1::Report(brief);  // a copy, since clearing keeps the memory
}

}  // namespace headroom
