// For the filters that look at what the node is.
#include "base/text.h"
#include "cluster/fixes/remedies.h"
#include "model/selectors.h"

namespace headroom {
namespace {

constexpr const char* kNodeTerms = "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution";

Remedy node_remedy(const Inquiry& inquiry, std::string summary, const JsonValue& operations, std::string side_effect) {
  return {Disruption::kNode,
          std::move(summary),
          {patch_edit("Node", "", inquiry.node.name(), operations)},
          {std::move(side_effect)}};
}

// A kubelet, a cloud or an operator writes the labels and taints of these domains, and they say what the node is.
bool has_controller(std::string_view key) {
  constexpr std::array<std::string_view, 12> kDomains{"kubernetes.io", "k8s.io",     "kubevirt.io",  "nvidia.com",
                                                      "amd.com",       "intel.com",  "karpenter.sh", "k8s.aws",
                                                      "amazonaws.com", "google.com", "azure.com",    "openshift.io"};
  const std::string_view domain = contains(key, "/") ? split_once(key, '/').first : "";
  return key == "cpumanager" ||
         std::ranges::any_of(kDomains, [&](std::string_view each) { return domain.ends_with(each); });
}

void remove_taints(const v1::Node& node, std::string_view key, JsonValue& operations) {
  for (int index = node.spec().taints_size() - 1; index >= 0; --index) {
    if (node.spec().taints(index).key() != key) continue;
    operations.push_back(operation("test", fmt::format("/spec/taints/{}/key", index), key));
    operations.push_back(operation("remove", fmt::format("/spec/taints/{}", index)));
  }
}

Remedy static_policy(const Inquiry& inquiry) {
  const Node& node = inquiry.current().parsed();
  JsonValue settings{{"cpuManagerPolicy", "static"}};
  const bool reserves = node.capacity[kCpu] > node.allocatable[kCpu];
  if (!reserves) settings["systemReserved"]["cpu"] = "1";
  return {Disruption::kKubelet,
          fmt::format("Give the kubelet of {} the static cpuManagerPolicy{}, and KubeVirt labels the node itself.",
                      node.name(), reserves ? "" : " and a reserved CPU"),
          {drop_in_edit(node.name(), settings)},
          {"The node has to be drained, and its cpu_manager_state removed, before the kubelet restarts.",
           "KubeVirt labels nodes only while its feature gate CPUManager is on."}};
}

// The largest part of the affinity that has nothing else in it goes, since an empty term would match no node.
std::string path_to_drop(const v1::Pod& pod, const FailedTerm& failed) {
  const auto& terms =
      pod.spec().affinity().node_affinity().required_during_scheduling_ignored_during_execution().node_selector_terms();
  const v1::Affinity::NodeTerm& term = terms[*failed.term];
  if (term.match_expressions_size() + term.match_fields_size() == 1) return kNodeTerms;
  return fmt::format("{}/nodeSelectorTerms/{}/matchExpressions/{}", kNodeTerms, *failed.term, *failed.expression);
}

// Admission adds these to a stored pod, so its owner's template need not have a list of tolerations at all.
bool states_tolerations(const Inquiry& inquiry) {
  const v1::PodSpec& spec = inquiry.stated->spec();
  const auto runtime = inquiry.cluster().runtime_classes.find(spec.runtime_class_name());
  return std::ranges::any_of(spec.tolerations(), [&](const v1::Toleration& each) {
    const bool stored = !inquiry.stated->metadata().uid().empty();
    const bool is_added =
        each.key().starts_with("node.kubernetes.io/") ||
        (runtime != inquiry.cluster().runtime_classes.end() &&
         std::ranges::count(runtime->second.scheduling().tolerations(), each.key(), &v1::Toleration::key) > 0);
    return !stored || !is_added;
  });
}

}  // namespace

std::vector<Remedy> remedies_for_name(const Inquiry& inquiry, const std::string& /*subject*/) {
  if (inquiry.owner == nullptr) return {};
  return {inquiry.owner->remedy(fmt::format("Remove the nodeName of {}.", inquiry.owner->title()),
                                JsonValue::array({operation("remove", "/nodeName")}))};
}

std::vector<Remedy> remedies_for_cordon(const Inquiry& inquiry, const std::string& /*subject*/) {
  JsonValue operations = JsonValue::array({operation("remove", "/spec/unschedulable")});
  remove_taints(inquiry.current().object(), kCordonTaint, operations);
  return {node_remedy(inquiry, fmt::format("Uncordon {}.", inquiry.node.name()), operations,
                      "Other pods can come to the node too, so check first why it was cordoned.")};
}

std::vector<Remedy> remedies_for_labels(const Inquiry& inquiry, const std::string& /*subject*/) {
  const std::vector<FailedTerm> all = failed_terms(inquiry.candidate.object(), inquiry.current().object());
  if (all.empty()) return {};
  const FailedTerm& failed = all.front();
  const std::string& key = failed.wanted.key();
  const std::string source = failed.term ? "" : inquiry.selector_source(key);
  if (source == "KubeVirt")
    return key.ends_with("cpumanager") ? std::vector{static_policy(inquiry)} : std::vector<Remedy>();
  std::vector<Remedy> remedies;
  // A program that is built for one system does not run on another.
  const bool is_platform = key.ends_with("kubernetes.io/os") || key.ends_with("kubernetes.io/arch");
  if (inquiry.owner != nullptr && source.empty() && !is_platform && (!failed.term || failed.expression)) {
    const std::string path = failed.term ? path_to_drop(*inquiry.stated, failed) : "/nodeSelector/" + path_key(key);
    remedies.push_back(
        inquiry.owner->remedy(fmt::format("Drop {} from the {} of {}.", describe_requirement(failed.wanted),
                                          failed.term ? "node affinity" : "nodeSelector", inquiry.owner->title()),
                              JsonValue::array({operation("remove", path)}),
                              {"Its pods may then run on nodes that were not meant for them."}));
  }
  const std::string& op = failed.wanted.operator_();
  const bool wants_label = op == "Exists" || (op == "In" && !failed.wanted.values().empty());
  if (failed.found != nullptr || has_controller(key) || !wants_label) return remedies;
  const std::string value = op == "In" ? failed.wanted.values(0) : "true";
  remedies.push_back(node_remedy(inquiry, fmt::format("Label {} with {}={}.", inquiry.node.name(), key, value),
                                 JsonValue::array({inquiry.current().parsed().labels().empty()
                                                       ? operation("add", "/metadata/labels", {{key, value}})
                                                       : operation("add", "/metadata/labels/" + path_key(key), value)}),
                                 "Other pods that select that label can come to the node too."));
  return remedies;
}

std::vector<Remedy> remedies_for_taint(const Inquiry& inquiry, const std::string& key) {
  // Such taints follow the node's conditions, or say that the node is about to go.
  if (key.starts_with("node.") || key.starts_with("headroom.") || key.starts_with("karpenter.sh/") ||
      contains(key, "ClusterAutoscaler"))
    return {};
  const v1::Taint& taint = *std::ranges::find_if(
      inquiry.current().object().spec().taints(),
      [&](const v1::Taint& each) { return each.key() == key && keeps_away(each, inquiry.candidate.object()); });
  std::vector<Remedy> remedies;
  if (inquiry.owner != nullptr) {
    JsonValue toleration{
        {"key", key}, {"operator", taint.value().empty() ? "Exists" : "Equal"}, {"effect", taint.effect()}};
    if (!taint.value().empty()) toleration["value"] = taint.value();
    remedies.push_back(inquiry.owner->remedy(
        fmt::format("Let {} tolerate {}.", inquiry.owner->title(), describe_taint(taint)),
        JsonValue::array({states_tolerations(inquiry)
                              ? operation("add", "/tolerations/-", toleration)
                              : operation("add", "/tolerations", JsonValue::array({toleration}))}),
        {"Its pods may then run on every node with that taint, which was set to keep others away."}));
  }
  if (has_controller(key)) return remedies;
  JsonValue operations = JsonValue::array();
  remove_taints(inquiry.current().object(), key, operations);
  remedies.push_back(node_remedy(inquiry, fmt::format("Remove the taint {} from {}.", key, inquiry.node.name()),
                                 operations, "Any pod can then come to the node."));
  return remedies;
}

}  // namespace headroom
