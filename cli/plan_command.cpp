// plan: many workloads at once.
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "cli/cluster_source.h"
#include "cli/progress.h"
#include "cli/render.h"
#include "cluster/plan/plan.h"
#include "model/subjects.h"

namespace headroom {
namespace {

// A directory stands for the manifests in it and below it, as `helm template --output-dir` writes them.
std::vector<std::string> manifests_at(const std::string& path) {
  if (!is_directory(path)) return {path};
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator each(path, error), end; !error && each != end;
       each.increment(error)) {
    const std::string extension = each->path().extension();
    const bool is_hidden = each->path().filename().native().starts_with('.');
    if (is_hidden) each.disable_recursion_pending();
    if (!is_hidden && (extension == ".yaml" || extension == ".yml" || extension == ".json"))
      paths.push_back(each->path());
  }
  std::ranges::sort(paths);
  // Reading the directory itself then says why it cannot be listed.
  return error ? std::vector{path} : paths;
}

Result<Objects> read_files(const std::vector<std::string>& arguments) {
  Objects objects;
  for (const std::string& argument : arguments) {
    for (const std::string& path : manifests_at(argument)) {
      const auto text = read_user_file(path);
      if (!text) return text.error();
      const Status added = add_objects(*text, objects);
      // A chart's template that is switched off leaves an empty file.
      if (!added && !(path != argument && added.error().absent)) return added.error().within(path);
    }
  }
  if (std::ranges::count(objects, "Kustomization", &Objects::value_type::first) > 0)
    return failure("a kustomization changes the files beside it: give what `kubectl kustomize` prints");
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

// Each as "kind/name". The pod is its own workload too.
std::vector<std::string> workloads_of(const Json& metadata) {
  std::vector<std::string> workloads{"Pod/" + metadata["name"].text()};
  for (const Json& owner : metadata["ownerReferences"].items()) {
    workloads.push_back(owner["kind"].text() + "/" + owner["name"].text());
    workloads.push_back(
        fmt::format("Deployment/{}", workload_name_of(owner["kind"].view(), owner["name"].view(), "Deployment")));
  }
  return workloads;
}

Result<v1::Plan> make_plan(const Options& options) {
  const bool loses = options.lose > 0 || !options.lose_label.empty();
  if (options.files.empty() && !loses) return failure("give a FILE of workloads, or --lose or --lose-label");
  const auto objects = read_files(options.files);
  if (!objects) return objects.error();
  const bool has_vms =
      std::ranges::any_of(*objects, [](const auto& each) { return each.first.starts_with("VirtualMachine"); });
  ClusterSource source(options);
  // By "namespace/kind/name": the running pods that have the template of the files' workload of that name.
  std::map<std::string, std::set<std::string>> unchanged;
  const std::multimap<std::string, Json> templates = templates_in(*objects);
  const auto see_pod = [&](const std::string& kind, const Json& pod) {
    const Json metadata = pod["metadata"];
    for (const std::string& workload : kind == "Pod" ? workloads_of(metadata) : std::vector<std::string>()) {
      for (auto [each, end] = templates.equal_range(workload); each != end; ++each) {
        if (has_template(pod, each->second))
          unchanged[metadata["namespace"].text() + "/" + workload].insert(metadata["name"].text());
      }
    }
    return Status();
  };
  HEADROOM_TRY(source.read({.reach = has_vms ? Reach::kVms : Reach::kQuotas, .with_vms = loses},
                           templates.empty() ? ObjectVisitor() : see_pod));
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
  Caveats caveats;
  for (const Manifest& each : manifests) {
    workloads.push_back(
        {each.kind, each.is_part ? each.pod.metadata().name() : each.name, each.pod, each.replicas, each.strategy,
         unchanged[fmt::format("{}/{}/{}", namespace_of(each.pod.metadata()), each.kind, each.name)], owner_of(each)});
    for (const std::string& caveat : each.caveats) caveats.aside(caveat);
  }
  const CustomResources custom = custom_resources_in(*objects);
  if (!custom.with_pods.empty()) caveats.doubt("which pods come of " + join_some(custom.with_pods, 5));
  if (!custom.other_kinds.empty()) {
    caveats.add(Caveat::assumed(
        "its custom resources make no pods",
        "pods that an operator makes of " + join_some({custom.other_kinds.begin(), custom.other_kinds.end()}, 10)));
  }
  Progress progress;
  return check_plan(source.view(), workloads,
                    {options.lose, options.lose_label, [&](const std::string& text) { progress.show(text); }, caveats});
}

}  // namespace

Exit run_plan(const Options& options) {
  const auto plan = make_plan(options);
  if (!plan) return complain(Exit::kBadInput, plan.error());
  return print_answer(
      options, *plan, [&](Page& page) { render_plan(*plan, page); }, status_of(plan->verdict()));
}

}  // namespace headroom
