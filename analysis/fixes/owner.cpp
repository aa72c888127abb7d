#include "analysis/fixes/owner.h"

#include "analysis/admission/resize.h"
#include "base/units.h"
#include "model/round_amounts.h"
#include "model/subjects.h"
#include "model/workload.h"

namespace headroom {
namespace {

constexpr const char* kTemplatePath = "/spec/template/spec";
constexpr auto kSpecPaths = std::to_array<std::pair<std::string_view, const char*>>({
    {"Deployment", kTemplatePath},
    {"StatefulSet", kTemplatePath},
    {"DaemonSet", kTemplatePath},
    {"ReplicaSet", kTemplatePath},
    {"Job", kTemplatePath},
    {"CronJob", "/spec/jobTemplate/spec/template/spec"},
    {"VirtualMachine", kTemplatePath},
    {"VirtualMachineInstance", "/spec"},
    {"Pod", "/spec"},
});

const v1::Container& container_named(const v1::Pod& pod, const std::string& name) {
  const std::vector<PodContainer> all = containers_of(pod);
  return *std::ranges::find(all, name, &PodContainer::name)->spec;
}

Remedy set_amount(const PodOwner& owner, const v1::Pod& stated, const Container& container, const std::string& resource,
                  Quantity amount, std::string summary) {
  v1::Resources resources = container_named(stated, container.name()).resources();
  (*resources.mutable_requests())[resource] = amount.str();
  std::vector<std::string> side_effects;
  if (container.wanted.limits.has(resource) &&
      container.wanted.limits[resource] == container.wanted.requests[resource]) {
    (*resources.mutable_limits())[resource] = amount.str();
    side_effects.push_back(fmt::format("Its {} limit becomes {} too.", resource, amount.str()));
  }
  if (amount < container.wanted.requests[resource])
    side_effects.push_back(
        fmt::format("Check that it needs no more {} than that: its use was not measured.", resource));
  Remedy remedy = owner.remedy(std::move(summary), set_resources(stated, container.name(), resources), side_effects);
  remedy.setting = container.name() + "/" + resource;
  return remedy;
}

std::vector<Remedy> other_cpu_count(const PodOwner& owner, const v1::Pod& stated, const NodeCapacity& node,
                                    const PodDemand& demand, const std::string& name) {
  const auto resize = nearest_cpus(node, demand, name);
  if (!resize) return {};
  const auto container = std::ranges::find(demand.pod.containers, resize->container, &Container::name);
  return {
      set_amount(owner, stated, *container, std::string(kCpu), Quantity::from_value(resize->to), resize->describe())};
}

std::vector<Remedy> larger_sandbox(const PodOwner& owner, const v1::Pod& stated, const PodDemand& demand,
                                   Quantity limit) {
  if (demand.pod.pod_level.wanted.limits.has(kMemory)) return {};
  const Container& container = demand.pod.containers.back();
  // The container's own limit comes on top of the sandbox.
  const Quantity raised =
      round_up(kMemory, container.wanted.limits[kMemory] + Quantity::from_value(kLargestSandboxBytes) -
                            std::min(limit, demand.pod.overhead[kMemory]));
  v1::Resources resources = container_named(stated, container.name()).resources();
  (*resources.mutable_limits())[std::string(kMemory)] = raised.str();
  return {owner.remedy(fmt::format("Raise the memory limit of container {} to {}.", container.name(), raised.str()),
                       set_resources(stated, container.name(), resources))};
}

}  // namespace

std::optional<PodOwner> PodOwner::named(const std::string& kind, const v1::ObjectMeta& pod) {
  const auto* known = std::ranges::find(kSpecPaths, kind, &std::pair<std::string_view, const char*>::first);
  if (known == kSpecPaths.end()) return std::nullopt;
  return PodOwner{kind, std::string(namespace_of(pod)), pod.name(), known->second};
}

std::optional<PodOwner> PodOwner::of(const v1::Pod& pod) {
  if (is_static(pod)) return std::nullopt;
  const v1::OwnerReference* controller = controller_of(pod.metadata());
  if (controller == nullptr) return named("Pod", pod.metadata());
  // An agent keeps no labels, and a Deployment's ReplicaSet then shows only by the hash in its name.
  const bool deployed = controller->kind() == "ReplicaSet" &&
                        (pod.metadata().labels().empty() ? name_stem(controller->name()) != controller->name()
                                                         : has_key(pod.metadata().labels(), "pod-template-hash"));
  const std::string kind = deployed                                         ? "Deployment"
                           : controller->kind() == "VirtualMachineInstance" ? "VirtualMachine"
                                                                            : controller->kind();
  auto owner = named(kind, pod.metadata());
  if (owner) owner->name = workload_name_of(pod.metadata(), kind);
  return owner;
}

Remedy PodOwner::remedy(std::string summary, JsonValue operations, std::vector<std::string> side_effects) const {
  for (JsonValue& each : operations) {
    for (const char* key : {"path", "from"}) {
      if (each.contains(key)) each[key] = spec_path + each[key].get<std::string>();
    }
  }
  if (kind == "Pod" || kind == "Job" || kind == "VirtualMachineInstance") {
    side_effects.push_back(fmt::format("{} has to be deleted and created again.", title()));
  } else {
    side_effects.push_back(is_vm() ? fmt::format("{} has to be restarted.", title())
                                   : fmt::format("Pods of {} that run already are replaced.", title()));
  }
  return {Disruption::kWorkload, std::move(summary), {patch_edit(kind, ns, name, operations)}, std::move(side_effects)};
}

Status PodOwner::apply(const std::vector<v1::Edit>& edits, v1::Pod& pod) const {
  for (const v1::Edit& edit : edits) {
    if (edit.kind() == kind && edit.name() == name && edit.has_patch())
      HEADROOM_TRY(apply_patch(edit, pod, spec_path, "/spec"));
  }
  return {};
}

// A webhook may have added containers to a stored pod, so the patch first tests the container's name.
JsonValue set_resources(const v1::Pod& pod, const std::string& container, const v1::Resources& resources) {
  const bool is_app = std::ranges::count(pod.spec().containers(), container, &v1::Container::name) > 0;
  const auto& list = is_app ? pod.spec().containers() : pod.spec().init_containers();
  const std::string path = fmt::format("/{}/{}", is_app ? "containers" : "initContainers",
                                       std::ranges::find(list, container, &v1::Container::name) - list.begin());
  JsonValue value = JsonValue::object();
  if (!resources.requests().empty()) value["requests"] = sorted(resources.requests());
  if (!resources.limits().empty()) value["limits"] = sorted(resources.limits());
  return JsonValue::array({operation("test", path + "/name", container), operation("add", path + "/resources", value)});
}

std::vector<Remedy> smaller_requests(const PodOwner& owner, const v1::Pod& stated, const NodeCapacity& node,
                                     const PodDemand& demand, const std::string& resource, Quantity spare) {
  // KubeVirt works a launcher's requests out, and a pod needs the devices and huge pages that it asks for.
  if (owner.is_vm() || has_pod_level_resources(demand.pod) || is_hugepages(resource) ||
      (resource != kCpu && !is_in_bytes(resource)))
    return {};
  const auto request_of = [&](const Container& each) { return each.wanted.requests[resource]; };
  const Container& largest = *std::ranges::max_element(demand.pod.containers, {}, request_of);
  const bool whole = resource == kCpu && demand.is_pinned(node.minor) && exclusive_cpus_of(largest) > 0;
  if (whole && node.cpus.get() != nullptr && node.policy.value().cpu == CpuPolicy::kStatic)
    return other_cpu_count(owner, stated, node, demand, largest.name());
  const Quantity most = request_of(largest) - (demand.requests[resource] - spare);
  const Quantity amount = whole ? Quantity::from_value(most.millis() / 1000) : round_down(resource, most);
  // A request that is cut to less than a quarter is no longer the same workload.
  if (!amount.positive() || amount + amount + amount + amount < request_of(largest)) return {};
  return {
      set_amount(owner, stated, largest, resource, amount,
                 fmt::format("Lower the {} request of container {} to {}.", resource, largest.name(), amount.str()))};
}

std::vector<Remedy> remedies_for(const Reason& reason, const PodOwner& owner, const v1::Pod& stated,
                                 const NodeCapacity& node, const PodDemand& demand) {
  using namespace reason;
  if (owner.is_vm()) return {};
  if (const auto* why = std::get_if<OutOf>(&reason))
    return smaller_requests(owner, stated, node, demand, why->resource, why->spare);
  if (const auto* why = std::get_if<MemoryOverstated>(&reason))
    return smaller_requests(owner, stated, node, demand, std::string(kMemory), Quantity::from_value(why->spare));
  if (const auto* why = std::get_if<DiskTooSmall>(&reason); why != nullptr && !demand.disk.writes)
    return smaller_requests(owner, stated, node, demand, std::string(kEphemeralStorage),
                            Quantity::from_value(why->writable - why->promised));
  if (const auto* why = std::get_if<SandboxTooLarge>(&reason)) return larger_sandbox(owner, stated, demand, why->limit);
  const auto resize = [&](const auto& why) -> std::vector<Remedy> {
    if constexpr (requires { why.container; }) return other_cpu_count(owner, stated, node, demand, why.container);
    return is_about_cpus(reason) ? other_cpu_count(owner, stated, node, demand, "") : std::vector<Remedy>();
  };
  return std::visit(resize, reason);
}

}  // namespace headroom
