#include "cli/evicted_agents.h"

#include "base/text.h"
#include "kube/list.h"
#include "model/names.h"

namespace headroom {
namespace {

constexpr const char* kNameLabel = "app.kubernetes.io/name";
constexpr std::string_view kName = "headroom";

}  // namespace

void EvictedAgents::see(const Json& pod) {
  if (pod["metadata"]["labels"][kNameLabel].view() != kName) return;
  const std::vector<Json> containers = pod["spec"]["containers"].items();
  if (std::ranges::none_of(containers, [](const Json& each) { return each["name"].view() == "headroomd"; })) return;
  const std::string node = pod["spec"]["nodeName"].text();
  if (pod["status"]["phase"].view() == "Running") running_.insert(node);
  // The DaemonSet soon replaces the evicted pod, and the kubelet refuses each replacement with the same reason.
  if (pod["status"]["reason"].view() == "Evicted")
    evicted_[node] = shorten(printable(trim(pod["status"]["message"].view())), 300);
}

void EvictedAgents::ask(Api& api, const Cluster& cluster) {
  std::vector<std::string> pressed;
  for (const ClusterNode* each : cluster.nodes()) {
    if (!each->node->pressures.empty() && has_key(each->object().metadata().annotations(), kReportAnnotation))
      pressed.push_back(each->name);
  }
  if (pressed.empty()) return;
  list_objects(api,
               {.path = "/api/v1/pods",
                .field_selector = pressed.size() == 1 ? "spec.nodeName=" + pressed.front() : "",
                .label_selector = fmt::format("{}={}", kNameLabel, kName)},
               [this](const Json& pod) {
                 see(pod);
                 return Status();
               });
}

std::optional<std::string> EvictedAgents::on(const std::string& node) const {
  const auto found = evicted_.find(node);
  return found == evicted_.end() || running_.contains(node) ? std::nullopt : std::optional(found->second);
}

}  // namespace headroom
