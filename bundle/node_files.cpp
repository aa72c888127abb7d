#include "bundle/node_files.h"

#include "base/document/json.h"
#include "base/text.h"

namespace headroom {
namespace {

CpuSet cpus_in(const Json& ids) {
  CpuSet cpus;
  for (const Json& each : ids.items()) {
    if (const auto id = parse_int(each.text()); id >= 0 && id < CpuSet::kMaxCpus) cpus.add(static_cast<int>(*id));
  }
  return cpus;
}

std::string pod_name_in(const Json& pod) { return pod["namespace"].text() + "/" + pod["name"].text(); }

v1::PodResources assignments_in(const Json& reply) {
  v1::PodResources resources;
  for (const Json& pod : reply["pod_resources"].items()) {
    for (const Json& container : pod["containers"].items()) {
      const CpuSet cpus = cpus_in(container["cpu_ids"]);
      if (cpus.empty()) continue;
      v1::PodResources::Assignment& assignment = *resources.add_assignments();
      assignment.set_pod(pod_name_in(pod));
      assignment.set_container(container["name"].text());
      assignment.set_cpus(cpus.str());
    }
  }
  return resources;
}

std::multimap<std::string, v1::MemoryCheckpoint::Block> memory_in(const Json& reply) {
  std::multimap<std::string, v1::MemoryCheckpoint::Block> blocks;
  for (const Json& pod : reply["pod_resources"].items()) {
    for (const Json& container : pod["containers"].items()) {
      for (const Json& each : container["memory"].items()) {
        v1::MemoryCheckpoint::Block& block = blocks.emplace(pod_name_in(pod), v1::MemoryCheckpoint::Block())->second;
        block.set_container(container["name"].text());
        block.set_resource(each["memory_type"].text());
        block.set_bytes(std::clamp<std::int64_t>(parse_int(each["size"].text()).value_or(0), 0, std::int64_t{1} << 50));
        for (const Json& numa : each["topology"]["nodes"].items())
          block.add_numa_nodes(static_cast<int>(parse_int(numa["ID"].text()).value_or(0)));
      }
    }
  }
  return blocks;
}

}  // namespace

bool NodeFiles::takes(std::string_view file_name) {
  return file_name == "sysinfo.tgz" || file_name == "podresources.json" || file_name == "cpu_affinities.json" ||
         file_name == "pods_info.json";
}

Status NodeFiles::add(std::string_view file_name, const std::string& content) {
  if (file_name == "sysinfo.tgz") {
    auto machine = topology_from_sysinfo(content);
    if (machine) topology = *machine;
    return machine ? Status() : machine.error();
  }
  const auto json = Json::parse(normalize_text(content));
  if (!json) return json.error();
  if (file_name == "podresources.json") {
    assignments = assignments_in(*json);
    memory = memory_in(*json);
  } else if (file_name == "pods_info.json") {
    if (!json->is_array()) return failure("it is no list of pods");
    pods.emplace();
    for (const Json& pod : json->items()) {
      // The pod that wrote the list is in it, and its temporary namespace is not gathered.
      if (!pod["namespace"].view().starts_with("openshift-must-gather-")) pods->insert(pod_name_in(pod));
    }
  } else {
    for (const Json& thread : json->items()) {
      programs[std::string(base_name(thread["process"].text()))] |= cpus_in(thread["affinity"]);
    }
  }
  return {};
}

}  // namespace headroom
