#include "kubelet/openshift.h"

#include <cmath>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "model/cpu_set.h"
#include "model/node.h"
#include "model/releases.h"

namespace headroom {
namespace {

Status check_shapes(const Json& spec, std::string_view mappings, std::string_view lists) {
  const auto at = [&](std::string_view path) {
    const auto [outer, inner] = split_once(path, '.');
    return inner.empty() ? spec[outer] : spec[outer][inner];
  };
  if (!spec.is_object()) return failure("spec must be a mapping of keys to values");
  for (const std::string_view path : split_whitespace(mappings)) {
    if (!at(path).is_null() && !at(path).is_object())
      return failure("spec.{} must be a mapping of keys to values", path);
  }
  for (const std::string_view path : split_whitespace(lists)) {
    if (!at(path).is_null() && !at(path).is_array())
      return failure("spec.{} must be a list: start each item with a dash", path);
  }
  return {};
}

Status check_profile(const Json& spec) {
  HEADROOM_TRY(check_shapes(spec, "cpu hugepages numa workloadHints nodeSelector realTimeKernel net",
                            "additionalKernelArgs hugepages.pages"));
  if (spec["cpu"]["isolated"].text().empty()) return failure("spec.cpu.isolated is missing, which OpenShift refuses");
  std::vector<std::pair<const char*, CpuSet>> sets;
  for (const char* name : {"reserved", "isolated", "offlined", "shared", "ovsDpdk"}) {
    const auto cpus = CpuSet::parse(spec["cpu"][name].text());
    if (!cpus || spec["cpu"][name].size() > 0) return failure("spec.cpu.{} is not a CPU list such as 0-1,4", name);
    for (const auto& [other, earlier] : sets) {
      if (earlier.meets(*cpus))
        return failure("spec.cpu.{} and spec.cpu.{} both have CPUs {}, which OpenShift refuses", other, name,
                       (earlier & *cpus).str());
    }
    sets.emplace_back(name, *cpus);
  }
  std::set<std::pair<std::string, std::string>> pages;
  for (const Json& each : spec["hugepages"]["pages"].items()) {
    if (!pages.emplace(each["size"].text(), each["node"].text()).second)
      return failure("spec.hugepages.pages names the size {} twice, which OpenShift refuses",
                     in_quotes(each["size"].text()));
  }
  return {};
}

Status check_kubelet_config(const Json& spec) {
  constexpr std::string_view kFields =
      "autoSizingReserved kubeletConfig logLevel machineConfigPoolSelector tlsSecurityProfile";
  HEADROOM_TRY(check_shapes(spec, "kubeletConfig machineConfigPoolSelector", ""));
  for (const auto& [key, value] : spec.members()) {
    if (std::ranges::count(split_whitespace(kFields), key) == 0)
      return failure("spec has {}, which is not one of {}", in_quotes(key), replace_all(kFields, " ", ", "));
  }
  for (const char* key : {"featureGates", "clusterDNS", "clusterDomain", "staticPodPath"}) {
    if (!spec["kubeletConfig"][key].is_null())
      return failure("spec.kubeletConfig sets {}, which OpenShift refuses", key);
  }
  if (spec["autoSizingReserved"].text() == "true" && spec["kubeletConfig"]["systemReserved"].size() > 0)
    return failure("it sets both autoSizingReserved and systemReserved, which OpenShift refuses");
  return {};
}

// A share of each tier of the machine's whole GiB, rounded to whole GiB.
std::int64_t sized_memory_gib(const Node& node) {
  const double gib = std::floor(static_cast<double>(node.capacity[kMemory].value()) / kGiB);
  const auto tier = [&](double from, double size, double share) { return std::clamp(gib - from, 0.0, size) * share; };
  if (node.minor < since::kOpenShiftSizesByDefault)
    return std::llround(tier(0, 4, 0.25) + tier(4, 4, 0.2) + tier(8, 8, 0.1) + tier(16, 112, 0.06) +
                        tier(128, gib, 0.02));
  return std::llround(1 + (gib <= 128 ? tier(8, 120, 0.06) : tier(8, 112, 0.06) + tier(120, gib, 0.02)));
}

// A cluster that was upgraded keeps its fixed reservation, so only the Node tells whether the default is in effect.
bool sizes_reservation(const Json& spec, const Node& node, const v1::KubeletConfiguration& config) {
  if (const Json stated = spec["autoSizingReserved"]; !stated.is_null()) return stated.text() == "true";
  Quantity kept = node.capacity[kMemory] - node.allocatable[kMemory];
  for (const auto& [resource, amount] : node.capacity) kept = kept - (is_hugepages(resource) ? amount : Quantity());
  return node.minor >= since::kOpenShiftSizesByDefault && config.system_reserved().empty() &&
         kept.value() >= sized_memory_gib(node) * kGiB;
}

}  // namespace

Status check_openshift_object(const Json& object) {
  return object["kind"].view() == "PerformanceProfile" ? check_profile(object["spec"])
                                                       : check_kubelet_config(object["spec"]);
}

void add_openshift_base(const Json& object, const v1::Snapshot& node, v1::Kubelet& kubelet) {
  const auto parsed = Node::parse(node.node());
  if (!parsed || (!is_openshift(*parsed->object) && object["spec"]["autoSizingReserved"].is_null())) return;
  v1::KubeletConfiguration& config = *kubelet.mutable_config();
  if (sizes_reservation(object["spec"], *parsed, config)) {
    const std::int64_t millis =
        std::llround((60 + 12 * static_cast<double>(parsed->capacity[kCpu].value() - 1)) / 10) * 10;
    config.mutable_system_reserved()->insert({{"cpu", format_millis(std::max<std::int64_t>(millis, 500))},
                                              {"memory", fmt::format("{}Gi", sized_memory_gib(*parsed))}});
  }
  config.mutable_system_reserved()->insert({{"cpu", "500m"}, {"memory", "1Gi"}, {"ephemeral-storage", "1Gi"}});
  if (lookup(kubelet.value_sources(), "maxPods") == "default") config.set_max_pods(250);
}

}  // namespace headroom
