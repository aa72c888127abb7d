#include "kubelet/performance_profile.h"

#include "base/document/writer.h"
#include "base/text.h"
#include "base/units.h"
#include "model/fields.h"
#include "model/kubelet_policy.h"

namespace headroom {
namespace {

// Pages that name no NUMA node are dealt out in turn, as the kernel does at boot. Those that name one set its count
// afterwards.
Status add_pages(const Json& pages, const Json& default_size, v1::Topology& topology) {
  const std::string size = replace_all((pages["size"].is_null() ? default_size : pages["size"]).text(), "k", "K") + "i";
  const auto bytes = Quantity::parse(size);
  const auto count = parse_int(pages["count"].text());
  if (!bytes || bytes->value() < 1 || bytes->value() > 16 * kGiB || !count || *count < 0 || *count > 1 << 24)
    return failure("spec.hugepages.pages: each needs a size, such as 1G, and a count");
  std::vector<v1::Topology::Numa*> nodes;
  for (v1::Topology::Numa& numa : *topology.mutable_numa()) {
    if (pages["node"].is_null() || parse_int(pages["node"].text()) == numa.id()) nodes.push_back(&numa);
  }
  if (nodes.empty())
    return failure("spec.hugepages.pages: the machine has no NUMA node {}", in_quotes(pages["node"].text()));
  std::int64_t left = *count;
  for (std::int64_t sharing = std::ssize(nodes); v1::Topology::Numa * numa : nodes) {
    const std::int64_t own = (left + sharing - 1) / sharing;
    (*topology.mutable_hugepages())["hugepages-" + size] +=
        own * bytes->value() - std::exchange((*numa->mutable_hugepages())["hugepages-" + size], own * bytes->value());
    left -= own;
    --sharing;
  }
  if (topology.hugepages().at("hugepages-" + size) > topology.memory_bytes())
    return failure("spec.hugepages.pages: the huge pages are more than the machine's memory");
  return {};
}

}  // namespace

std::vector<std::string> unknown_profile_fields(const Json& profile) {
  std::vector<std::string> unknown;
  for (const FieldClasses& row : profile_fields()) {
    for (const auto& [key, value] : (row.path.empty() ? profile["spec"] : profile["spec"][row.path]).members()) {
      if (!row.has(key)) unknown.push_back(printable(shorten(key, 80)));
    }
  }
  for (const Json& each : profile["spec"]["additionalKernelArgs"].items()) {
    const std::string_view name = split_once(each.view(), '=').first;
    if (contains(name, "hugepages") || name == "maxcpus" || name == "nr_cpus" || name == "mem" || name == "crashkernel")
      unknown.push_back("kernel argument " + printable(shorten(name, 80)));
  }
  return unknown;
}

v1::Topology without_huge_pages(v1::Topology topology) {
  topology.clear_hugepages();
  for (v1::Topology::Numa& numa : *topology.mutable_numa()) numa.clear_hugepages();
  return topology;
}

Status apply_profile(const Json& profile, v1::Topology& topology) {
  const Json spec = profile["spec"];
  const auto offlined = CpuSet::parse(spec["cpu"]["offlined"].text());
  if (!offlined) return failure("spec.cpu.offlined is not a CPU list such as 0-1,4");
  const bool nosmt = std::ranges::any_of(spec["additionalKernelArgs"].items(),
                                         [](const Json& each) { return each.view().starts_with("nosmt"); });
  auto& cpus = *topology.mutable_cpus();
  cpus.erase(std::remove_if(cpus.begin(), cpus.end(),
                            [&](const v1::Topology::Cpu& cpu) {
                              return offlined->has(cpu.id()) || (nosmt && cpu.id() != cpu.core());
                            }),
             cpus.end());
  if (cpus.empty()) return failure("spec.cpu.offlined leaves no CPU");
  v1::Topology asked = without_huge_pages(topology);
  std::vector<Json> all = spec["hugepages"]["pages"].items();
  std::ranges::stable_partition(all, [](const Json& each) { return each["node"].is_null(); });
  for (const Json& pages : all) HEADROOM_TRY(add_pages(pages, spec["hugepages"]["defaultHugepagesSize"], asked));
  for (const auto& [size, bytes] : asked.hugepages()) {
    if (std::exchange((*topology.mutable_hugepages())[size], bytes) == bytes) continue;
    for (int i = 0; i < topology.numa_size(); ++i)
      (*topology.mutable_numa(i)->mutable_hugepages())[size] = (*asked.mutable_numa(i)->mutable_hugepages())[size];
  }
  return {};
}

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
  const std::string shared = profile["spec"]["cpu"]["shared"].text();
  const bool mixes = profile["spec"]["workloadHints"]["mixedCpus"].text() == "true" && !shared.empty();
  const std::string switching = profile["spec"]["cpu"]["ovsDpdk"].text();
  config.set_reserved_system_cpus(reserved + (mixes ? "," + shared : "") + (switching.empty() ? "" : "," + switching));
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
  // A DRA driver then hands out the CPUs and the memory, in place of the kubelet's managers.
  if (profile["metadata"]["annotations"]["performance.openshift.io/dra-resource-management"].text() == "true") {
    config.set_cpu_manager_policy("none");
    config.set_topology_manager_policy("none");
    config.clear_cpu_manager_policy_options();
    config.clear_reserved_system_cpus();
  }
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
