// plan: many workloads at once.
#include "base/file.h"
#include "base/text.h"
#include "cli/cluster_source.h"
#include "cli/progress.h"
#include "cli/render.h"
#include "cluster/plan/plan.h"

namespace headroom {
namespace {

Result<Objects> read_files(const std::vector<std::string>& paths) {
  Objects objects;
  for (const std::string& path : paths) {
    const auto text = read_user_file(path);
    if (!text) return text.error();
    HEADROOM_TRY(add_objects(*text, objects).within(path));
  }
  // Only `helm test` creates these.
  std::erase_if(objects, [](const auto& each) {
    return each.second["metadata"]["annotations"]["helm.sh/hook"].view().starts_with("test");
  });
  return objects;
}

Result<std::vector<Manifest>> apply_to_cluster(const Objects& objects, const Destination& to, Cluster& cluster) {
  HEADROOM_TRY(apply_policies(objects, to, cluster));
  auto manifests = read_manifests(objects, to);
  if (!manifests) return manifests;
  std::int64_t pods = 0;
  for (const Manifest& each : *manifests) {
    bring_along(each, cluster);
    pods += each.replicas.value_or(1);
  }
  if (pods > kMostPlannedPods) return failure("the files ask for {} pods, and the limit is {}", pods, kMostPlannedPods);
  return manifests;
}

Result<v1::Plan> make_plan(const Options& options) {
  const bool loses = options.lose > 0 || !options.lose_label.empty();
  if (options.files.empty() && !loses) return failure("give a FILE of workloads, or --lose or --lose-label");
  const auto objects = read_files(options.files);
  if (!objects) return objects.error();
  const bool has_vms =
      std::ranges::any_of(*objects, [](const auto& each) { return each.first.starts_with("VirtualMachine"); });
  ClusterSource source(options);
  HEADROOM_TRY(source.read({.reach = has_vms ? Reach::kVms : Reach::kQuotas, .with_vms = loses}));
  Cluster& cluster = source.cluster;
  const auto has_label = [&](const ClusterNode* cluster_node) {
    return has_key(cluster_node->node->labels(), options.lose_label);
  };
  if (!options.lose_label.empty() && cluster.unreadable.empty() && std::ranges::none_of(cluster.nodes(), has_label))
    return failure("no Node has the label {}", in_quotes(options.lose_label));
  std::vector<Manifest> manifests;
  if (!options.files.empty()) {
    const Destination to{&cluster, printable(source.default_namespace())};
    HEADROOM_TRY(apply_to_cluster(*objects, to, cluster).to(manifests));
  }
  std::vector<NewWorkload> workloads;
  std::set<std::string> caveats;
  for (const Manifest& each : manifests) {
    workloads.push_back({each.kind, each.pod, each.replicas.value_or(1)});
    caveats.insert(each.caveats.begin(), each.caveats.end());
  }
  const CustomResources custom = custom_resources_in(*objects);
  if (!custom.other_kinds.empty())
    caveats.insert("pods that an operator makes of " +
                   join_some({custom.other_kinds.begin(), custom.other_kinds.end()}, 10));
  Progress progress;
  v1::Plan plan = check_plan(
      source.view(), workloads,
      {options.lose, options.lose_label, [&](const std::string& text) { progress.show(text); }, custom.with_pods});
  plan.mutable_not_checked()->Add(caveats.begin(), caveats.end());
  return plan;
}

}  // namespace

Exit run_plan(const Options& options) {
  const auto plan = make_plan(options);
  if (!plan) return complain(Exit::kBadInput, plan.error());
  return print_answer(
      options, *plan, [&](Page& page) { render_plan(*plan, page); }, status_of(plan->verdict()));
}

}  // namespace headroom
