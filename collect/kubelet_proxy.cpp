#include "collect/kubelet_proxy.h"

#include "collect/sources.h"
#include "collect/stats_summary.h"
#include "kubelet/config.h"
#include "model/pod.h"
#include "model/version.h"

namespace headroom {

void ask_kubelet(Api& api, std::atomic<bool>& refused, v1::Snapshot& snapshot) {
  const auto get = [&](const char* path) -> Result<std::string> {
    const v1::Condition* ready = find_condition(snapshot.node().status().conditions(), "Ready");
    if (ready != nullptr && ready->status() == "Unknown") return absence("its kubelet does not answer");
    ApiReply reply =
        refused ? ApiReply{403}
                : api.send({.path = fmt::format("/api/v1/nodes/{}/proxy/{}", url_escape(snapshot.node_name()), path),
                            .timeout = 10s});
    if (reply.status == 403) refused = true;
    if (reply.status == 403) return absence("you lack the right to get nodes/proxy");
    if (!reply.ok()) return Error{fmt::format("its kubelet's /{} gave {}", path, reply.problem()), reply.status == 404};
    return std::move(reply.body);
  };
  const auto settings = get("configz");
  const int minor = kubernetes_minor(snapshot.node().status().node_info().kubelet_version());
  record_source(
      snapshot, Source::kKubelet,
      store_in(settings ? effective_config({.file = ConfigFile{"configz", *settings}}, minor) : settings.error(),
               [&] { return snapshot.mutable_kubelet(); }));
  record_stats_summary(settings ? get("stats/summary") : settings.error(), snapshot);
}

}  // namespace headroom
