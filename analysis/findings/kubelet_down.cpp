#include "analysis/findings/rule.h"

namespace headroom {

Findings kubelet_down(const Assessment& facts) {
  const v1::Snapshot& snapshot = facts.node.readings();
  // A kubelet that answers is running, under whatever name.
  if (!source_failed(snapshot.sources(), Source::kPodResources)) return {};
  const v1::Condition* ready = find_condition(snapshot.node().status().conditions(), "Ready");
  const bool silent = ready != nullptr && ready->status() == "Unknown";
  const v1::Snapshot::KubeletProcess process = snapshot.kubelet_process();
  // One reading cannot tell a crash loop from a start.
  const bool looping = process == v1::Snapshot::STARTING && !facts.node.gap_of(Source::kAgent);
  // Whoever names the kubelet's file may do so because its process has another name.
  const bool missing = process == v1::Snapshot::NEVER_SEEN && (silent || !snapshot.has_kubelet());
  if (process != v1::Snapshot::GONE && !looping && !missing) return {};
  Finding finding{
      .message =
          "The kubelet is not running. The node's pods keep running, but none is started, restarted or evicted, "
          "and the control plane will replace them once the Node has been unready for some minutes.",
      .evidence = {looping ? "its process keeps starting anew" : "no kubelet process is running",
                   "its socket does not answer: " + source_record(snapshot.sources(), Source::kPodResources).detail()},
      .fix = "Read why it stopped, with journalctl -u kubelet, and start it with systemctl start kubelet."};
  if (silent) finding.evidence.emplace_back("the Node's Ready condition is Unknown");
  return {{finding}};
}

}  // namespace headroom
