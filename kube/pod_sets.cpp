#include "kube/pod_sets.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace headroom {
namespace {

// A path has dots between its keys, and * for every item or member.
struct TemplatePlace {
  std::string_view kind;
  std::string_view holders;
  std::string_view pod_template;  // below a holder, as are the next two
  std::string_view factors;       // counts to multiply; "a|b" is the larger, "a&b" the smaller, and a missing one is 1
  std::string_view name;
};

constexpr std::string_view kRayCounts = "replicas|minReplicas numOfHosts";

constexpr auto kTemplatePlaces = std::to_array<TemplatePlace>({
    {"RayCluster", "spec.headGroupSpec", "template"},
    {"RayCluster", "spec.workerGroupSpecs.*", "template", kRayCounts, "groupName"},
    {"RayJob", "spec.rayClusterSpec.headGroupSpec", "template"},
    {"RayJob", "spec.rayClusterSpec.workerGroupSpecs.*", "template", kRayCounts, "groupName"},
    {"RayJob", "spec.submitterPodTemplate", ""},
    {"RayService", "spec.rayClusterConfig.headGroupSpec", "template"},
    {"RayService", "spec.rayClusterConfig.workerGroupSpecs.*", "template", kRayCounts, "groupName"},
    {"LeaderWorkerSet", "spec", "leaderWorkerTemplate.leaderTemplate", "replicas"},
    {"LeaderWorkerSet", "spec", "leaderWorkerTemplate.workerTemplate", "replicas leaderWorkerTemplate.size"},
    {"JobSet", "spec.replicatedJobs.*", "template.spec.template",
     "replicas template.spec.parallelism&template.spec.completions", "name"},
    {"PyTorchJob", "spec.pytorchReplicaSpecs.*", "template", "replicas"},
    {"TFJob", "spec.tfReplicaSpecs.*", "template", "replicas"},
    {"MPIJob", "spec.mpiReplicaSpecs.*", "template", "replicas"},
    {"XGBoostJob", "spec.xgbReplicaSpecs.*", "template", "replicas"},
    {"PaddleJob", "spec.paddleReplicaSpecs.*", "template", "replicas"},
    {"JAXJob", "spec.jaxReplicaSpecs.*", "template", "replicas"},
});

using Found = std::vector<std::pair<std::string, Json>>;  // each with the last key on its way

Found values_at(const Json& top, std::string_view path) {
  Found found{{"", top}};
  for (const std::string_view key : path.empty() ? std::vector<std::string_view>() : split(path, '.')) {
    for (const auto& [name, value] : std::exchange(found, {})) {
      if (key != "*" && !value[key].is_null()) found.emplace_back(key, value[key]);
      if (key != "*") continue;
      std::ranges::move(value.members(), std::back_inserter(found));
      for (const Json& item : value.items()) found.emplace_back(std::to_string(found.size()), item);
    }
  }
  return found;
}

Json value_at(const Json& top, std::string_view path) {
  const Found found = values_at(top, path);
  return found.empty() ? Json() : found.front().second;
}

Result<int> product_of(const Json& holder, std::string_view factors) {
  std::int64_t product = 1;
  for (const std::string_view factor : split_whitespace(factors)) {
    const bool takes_smaller = contains(factor, "&");
    std::optional<int> chosen;
    for (const std::string_view path : split(factor, takes_smaller ? '&' : '|')) {
      std::optional<int> count;
      HEADROOM_TRY(count_in(value_at(holder, path), path).to(count));
      if (takes_smaller && !chosen) count = count.value_or(1);
      if (count) chosen = !chosen ? count : takes_smaller ? std::min(chosen, count) : std::max(chosen, count);
    }
    product = std::min<std::int64_t>(product * chosen.value_or(1), INT32_MAX);
  }
  return static_cast<int>(product);
}

bool has_containers(const Json& pod) { return !pod["spec"]["containers"].is_null(); }

// Kubernetes' own workloads, Argo's Rollout and many other custom resources have one template at a usual place.
Json usual_template(const std::string& kind, const Json& object) {
  if (kind == "Pod" || (kind.empty() && has_containers(object))) return object;
  for (const Json& holder : {object["spec"], object["spec"]["jobTemplate"]["spec"], object}) {
    if (has_containers(holder["template"])) return holder["template"];
  }
  return {};
}

}  // namespace

Result<std::optional<int>> count_in(const Json& value, std::string_view field) {
  if (value.is_null()) return std::optional<int>();
  const auto count = parse_int(value.text());
  if (!count || *count < 0 || *count > INT32_MAX) return failure("{} is not a count", field);
  return std::optional(static_cast<int>(*count));
}

Result<std::vector<PodSet>> pod_sets_of(const std::string& kind, const Json& object) {
  std::vector<PodSet> sets;
  for (const TemplatePlace& place : kTemplatePlaces) {
    for (const auto& [key, holder] : place.kind == kind ? values_at(object, place.holders) : Found()) {
      const Json pod = value_at(holder, place.pod_template);
      if (pod.is_null()) continue;
      std::string part = place.name.empty() ? "" : holder[place.name].text();
      if (part.empty()) part = key == "spec" ? split_once(place.pod_template, '.').second : key;
      for (const char* ending : {"GroupSpec", "PodTemplate", "Template"}) part = replace_all(part, ending, "");
      const auto replicas = product_of(holder, place.factors);
      if (!replicas) return replicas.error();
      sets.push_back({lower(part), pod, *replicas});
    }
  }
  // A group's size counts its leader.
  if (kind == "LeaderWorkerSet" && sets.size() == 2)
    sets[1].replicas = std::max(*sets[1].replicas - *sets[0].replicas, 0);
  if (const Json pod = usual_template(kind, object); sets.empty() && !pod.is_null()) sets.push_back({"", pod});
  return sets;
}

}  // namespace headroom
