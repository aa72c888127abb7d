#include "collect/pod_list.h"

#include <set>

#include "kube/objects.h"
#include "model/releases.h"
#include "model/version.h"

namespace headroom {

Status add_pod_list(std::string_view text, v1::Snapshot& snapshot) {
  auto& pods = *snapshot.mutable_pods()->mutable_items();
  const std::string& name = snapshot.node_name();
  std::set<std::string> nodes;
  std::set<std::pair<std::string, std::string>> seen;  // by name and UID
  HEADROOM_TRY(for_each_object(text, [&](const std::string& kind, const Json& object) -> Status {
    if (!kind.empty() && kind != "Pod") return failure("it holds a {}, where only Pods belong", in_quotes(kind));
    // In a list of the whole cluster, neither another node's pods nor those that wait for the scheduler count.
    const std::string node = object["spec"]["nodeName"].text();
    if (!node.empty()) nodes.insert(node);
    if (!node.empty() && !name.empty() && node != name) return {};
    auto pod = decode_pod(object);
    if (!pod) return pod.error();
    if (pod->spec().containers().empty()) return failure("pod {} has no containers", in_quotes(pod->metadata().name()));
    if (node.empty() && find_condition(pod->status().conditions(), "PodScheduled") != nullptr) return {};
    if (uid_on_node(*pod).empty()) pod->mutable_metadata()->set_uid(qualified_name(pod->metadata()));
    // Lists that were joined repeat pods, and a static pod may be there both as itself and as its mirror.
    const bool identified = !pod->metadata().name().empty() && !is_finished(*pod);
    if (!identified || seen.emplace(qualified_name(pod->metadata()), uid_on_node(*pod)).second)
      pods.Add(*std::move(pod));
    return {};
  }));
  if (nodes.empty() || nodes.contains(name)) return {};
  if (!name.empty())
    return failure("its pods are on {}, but the Node is {}", printable(join_some({nodes.begin(), nodes.end()}, 3)),
                   in_quotes(name));
  if (nodes.size() > 1) return failure("it has the pods of {} nodes; add node.yaml to choose one", nodes.size());
  snapshot.set_node_name(*nodes.begin());
  return {};
}

Status check_pod_list(const v1::Snapshot& snapshot) {
  std::set<std::string> unlisted;
  // The cgroups are the better witness: the checkpoint keeps a pod for some seconds after it has gone.
  for (const v1::Cgroups::Pod& cgroup : snapshot.cgroups().pods()) {
    if (!cgroup.children().empty()) unlisted.insert(cgroup.uid());
  }
  for (const v1::CpuCheckpoint::Entry& entry : snapshot.checkpoint().entries()) {
    if (!snapshot.has_cgroups() && !entry.container().empty()) unlisted.insert(entry.pod_uid());
  }
  for (const v1::Pod& pod : snapshot.pods().items()) unlisted.erase(uid_on_node(pod));
  // Up to 1.31 it keeps the last pod that it was asked to admit, until the next.
  const bool keeps_last =
      !snapshot.has_cgroups() &&
      kubernetes_minor(snapshot.node().status().node_info().kubelet_version()) < since::kCheckpointForgetsLastPod;
  if (unlisted.size() <= (keeps_last ? 1 : 0)) return {};
  return failure("the list lacks the pod with UID {}, which is in {}: list every namespace, at the same moment",
                 in_quotes(*unlisted.begin()), snapshot.has_cgroups() ? "cgroup/" : "cpu_manager_state");
}

}  // namespace headroom
