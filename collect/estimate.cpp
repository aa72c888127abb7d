#include "collect/estimate.h"

#include "base/file.h"
#include "base/text.h"
#include "kube/objects.h"
#include "model/pod.h"

namespace headroom {
namespace {

using RunningContainers = std::map<std::string, std::pair<std::string, const RuntimeContainer*>>;  // name to id

// Exact from 3m up; the least shares, 2, stand for no request.
Quantity cpu_of_shares(std::int64_t shares) {
  constexpr std::int64_t kMostShares = 262144;
  return Quantity::from_millis(shares <= 2 ? 0 : (std::min(shares, kMostShares) * 1000 + 1023) / 1024);
}

void set_if_positive(StringMap& amounts, std::string_view resource, Quantity amount) {
  if (amount.positive()) amounts[std::string(resource)] = amount.str();
}

v1::Pod pod_from_shares(const RuntimeSandbox& sandbox, const RunningContainers& running) {
  v1::Pod pod;
  v1::PodSpec& spec = *pod.mutable_spec();
  Quantity cpu = cpu_of_shares(sandbox.cpu_shares);
  for (const auto& [name, entry] : running) {
    spec.add_containers()->set_name(name);
    // The sandbox's sum is better: it has init containers in it, and leaves out rewritten requests.
    if (sandbox.cpu_shares == 0) cpu += cpu_of_shares(entry.second->cpu_shares);
    set_if_positive(*spec.mutable_containers()->rbegin()->mutable_resources()->mutable_requests(), kMemory,
                    Quantity::from_value(entry.second->memory_limit_bytes, true));
  }
  v1::Container& first = spec.containers().empty() ? *spec.add_containers() : *spec.mutable_containers(0);
  set_if_positive(*first.mutable_resources()->mutable_requests(), kCpu, cpu);
  set_if_positive(*spec.mutable_overhead(), kCpu, cpu_of_shares(sandbox.overhead_cpu_shares));
  set_if_positive(*spec.mutable_overhead(), kMemory, Quantity::from_value(sandbox.overhead_memory_bytes, true));
  return pod;
}

// Workload partitioning rewrites a static pod in the kubelet's memory alone, so its sandbox outranks its manifest.
v1::Pod as_started(v1::Pod manifest, const RuntimeSandbox& sandbox) {
  if (sandbox.cpu_shares == 0 || cpu_of_shares(sandbox.cpu_shares).positive()) return manifest;
  for (auto* containers :
       {manifest.mutable_spec()->mutable_init_containers(), manifest.mutable_spec()->mutable_containers()}) {
    for (v1::Container& each : *containers) {
      each.mutable_resources()->mutable_requests()->erase(std::string(kCpu));
      each.mutable_resources()->mutable_limits()->erase(std::string(kCpu));
    }
  }
  return manifest;
}

void set_statuses(v1::Pod& pod, const RunningContainers& running) {
  v1::PodStatus status;
  status.set_phase("Running");
  status.set_qos_class(pod.status().qos_class());
  for (const PodContainer& container : containers_of(pod)) {
    v1::ContainerStatus& each = container.role == PodContainer::Role::kApp ? *status.add_container_statuses()
                                                                           : *status.add_init_container_statuses();
    if (container.status != nullptr) each = *container.status;
    each.set_name(container.name());
    if (const auto found = running.find(container.name()); found != running.end()) {
      each.set_container_id(found->second.first);
      each.clear_state();
      each.mutable_state()->mutable_running();
    } else if (container.running()) {
      each.clear_state();
    }
  }
  *pod.mutable_status() = std::move(status);
}

}  // namespace

std::vector<v1::Pod> read_static_pods(const HostRoot& root, const std::string& path, const std::string& node_name) {
  if (path.empty()) return {};
  std::vector<std::string> files{path};
  if (const auto directory = Directory::open(root.resolve(path))) {
    files.clear();
    for (const std::string& name : directory->files()) {
      if (!name.starts_with('.')) files.push_back(fmt::format("{}/{}", path, name));
    }
  }
  std::vector<v1::Pod> pods;
  for (const std::string& file : files) {
    const auto document = Json::parse_document(normalize_text(root.read(file).value_or("")));
    auto pod = document ? decode_pod(*document) : document.error();
    if (!pod || pod->spec().containers().empty()) continue;
    keep_node_side(*pod);
    v1::ObjectMeta& metadata = *pod->mutable_metadata();
    metadata.set_name(metadata.name() + "-" + node_name);
    metadata.set_uid(qualified_name(metadata));  // until a sandbox shows the real one
    (*metadata.mutable_annotations())[std::string(kConfigSourceAnnotation)] = "file";
    pods.push_back(*std::move(pod));
  }
  return pods;
}

v1::Pods estimate_pods(const RuntimeState& runtime, const PodList& last_known,
                       const std::vector<v1::Pod>& static_pods) {
  std::map<std::string, const v1::Pod*> known;
  for (const auto& pod : last_known) known[pod->uid] = &pod->object;
  std::map<std::string, const v1::Pod*> manifests;
  for (const v1::Pod& pod : static_pods) manifests[qualified_name(pod.metadata())] = &pod;
  std::map<std::string, RunningContainers> running;
  for (const auto& [id, container] : runtime.containers) {
    if (container.running) running[container.pod_uid][container.name] = {id, &container};
  }

  v1::Pods pods;
  pods.set_estimate(true);
  std::map<std::string, v1::Pod> by_uid;
  for (const auto& [id, sandbox] : runtime.sandboxes) {
    if (!sandbox.ready || by_uid.contains(sandbox.pod_uid)) continue;
    v1::Pod& pod = by_uid[sandbox.pod_uid];
    const auto manifest = manifests.extract(sandbox.pod_namespace + "/" + sandbox.pod_name);
    if (const auto last = known.find(sandbox.pod_uid); last != known.end()) {
      pod = *last->second;
    } else {
      pod = manifest ? as_started(*manifest.mapped(), sandbox) : pod_from_shares(sandbox, running[sandbox.pod_uid]);
      const auto unlimited = [](const v1::Container& each) { return !has_key(each.resources().requests(), kMemory); };
      if (!manifest && std::ranges::any_of(pod.spec().containers(), unlimited)) pods.set_memory_unknown(true);
      pod.mutable_metadata()->set_name(sandbox.pod_name);
      pod.mutable_metadata()->set_namespace_(sandbox.pod_namespace);
      pod.mutable_metadata()->set_uid(sandbox.pod_uid);
    }
    set_statuses(pod, running[sandbox.pod_uid]);
  }

  for (auto& [uid, pod] : by_uid) *pods.add_items() = std::move(pod);
  for (const auto& [name, manifest] : manifests) *pods.add_items() = *manifest;
  return pods;
}

}  // namespace headroom
