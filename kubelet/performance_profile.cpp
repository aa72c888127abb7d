#include "kubelet/performance_profile.h"

#include "base/document/writer.h"
#include "model/kubelet_policy.h"

namespace headroom {

Result<Json> config_of_profile(const Json& profile) {
  // The operator starts from this annotation, and fills in around it.
  constexpr const char* kSnippet = "kubeletconfig.experimental";
  v1::KubeletConfiguration config;
  if (const std::string snippet = profile["metadata"]["annotations"][kSnippet].text(); !snippet.empty()) {
    HEADROOM_TRY(decode_document(snippet, config).within(kSnippet));
  }
  const std::string reserved = profile["spec"]["cpu"]["reserved"].text();
  if (reserved.empty()) return failure("spec.cpu.reserved is missing from this PerformanceProfile");
  const std::string topology = profile["spec"]["numa"]["topologyPolicy"].text();
  config.set_cpu_manager_policy("static");
  config.set_cpu_manager_reconcile_period("5s");
  config.set_reserved_system_cpus(reserved);
  config.set_topology_manager_policy(topology.empty() ? "best-effort" : topology);
  config.mutable_kube_reserved()->insert({"memory", "500Mi"});
  config.mutable_system_reserved()->insert({"memory", "500Mi"});
  config.mutable_eviction_hard()->insert({{"memory.available", "100Mi"},
                                          {"nodefs.available", "10%"},
                                          {"nodefs.inodesFree", "5%"},
                                          {"imagefs.available", "15%"}});
  if (config.max_pods() == 0) config.set_max_pods(250);
  if (config.container_runtime_endpoint().empty()) config.set_container_runtime_endpoint("/var/run/crio/crio.sock");
  if (topology == "single-numa-node") config.mutable_cpu_manager_policy_options()->insert({"full-pcpus-only", "true"});
  const auto policy = KubeletPolicy::parse(config);
  if (!policy) return policy.error();
  if (policy->admission.topology_rejects()) config.set_memory_manager_policy("Static");
  if (policy->admission.topology_rejects() && config.reserved_memory().empty()) {
    const auto threshold =
        parse_amount("evictionHard[memory.available]", config.eviction_hard().at("memory.available"));
    if (!threshold) return threshold.error();
    (*config.add_reserved_memory()->mutable_limits())["memory"] = (policy->reserved[kMemory] + *threshold).str();
  }
  return Json::parse(to_json(config, JsonStyle::kCompact));
}

}  // namespace headroom
