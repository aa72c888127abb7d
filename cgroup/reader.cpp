#include "cgroup/reader.h"

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "cgroup/intruders.h"
#include "cgroup/layout.h"
#include "cgroup/use.h"
#include "model/pod.h"
#include "model/requests.h"

namespace headroom {
namespace {

using MaybeCpus = std::optional<CpuSet>;

// A CPU list as the kernel wrote it. Most cgroups have the same one, so it is parsed only where that is needed.
using CpuList = std::optional<std::string>;

// The file is missing where the controller is off; the parent's set then holds.
CpuList effective_cpus(const Directory& parent, const std::string& name, const CpuList& inherited) {
  const auto text = parent.read(name + "/cpuset.cpus.effective");
  if (!text) return text.error().absent ? inherited : std::nullopt;
  const std::string_view list = trim(*text);
  return list.find_first_not_of("0123456789,-") == std::string_view::npos ? CpuList(list) : std::nullopt;
}

// crun keeps the processes in a child named "container". Below that, a parent's set lacks the CPUs of an isolated
// child.
CpuList container_cpus(const Directory& pod, std::string name, const CpuList& inherited) {
  constexpr std::size_t kMostChildren = 16;
  CpuList cpus = effective_cpus(pod, name, inherited);
  std::vector<std::string> children = child_cgroups(pod, name);
  if (std::ranges::find(children, "container") != children.end()) {
    name += "/container";
    cpus = effective_cpus(pod, name, cpus);
    children = child_cgroups(pod, name);
  }
  children.resize(std::min(children.size(), kMostChildren));
  for (const std::string& child : children) {
    const auto own = cpus ? CpuSet::parse(*cpus) : std::nullopt;
    const auto more = CpuSet::parse(effective_cpus(pod, name + "/" + child, "").value_or(""));
    cpus = own && more ? CpuList((*own | *more).str()) : std::nullopt;
  }
  return cpus;
}

// Only if every thread lies within the runtime's mask. The first that does not ends the search.
MaybeCpus inherited_thread_cpus(const CgroupQuery& query, const CpuSet& runtime, const Directory& pod,
                                const std::string& name) {
  constexpr std::size_t kMostThreads = 128;
  const std::vector<int> threads = cgroup_members(pod, name, "cgroup.threads");
  const std::size_t stride = threads.size() / kMostThreads + 1;
  CpuSet all;
  for (std::size_t i = 0; i < threads.size(); i += stride) {
    const auto mask = CpuSet::parse(Process(query.proc_path, threads[i]).status("Cpus_allowed_list"));
    if (!mask || !mask->within(runtime)) return std::nullopt;
    all |= *mask;
  }
  return all;
}

// With sandbox_cgroup_only=false, Kata leaves all but the vCPUs outside the pod, in one cgroup or two.
void add_outside_cgroup(const CgroupQuery& query, const Directory& mount, const std::string& sandbox,
                        v1::Cgroups::Pod& pod) {
  if (sandbox.empty()) return;
  for (const char* parent : {"kata_overhead", ".", "kata.slice/kata-overhead.slice"}) {
    for (const std::string& name : child_cgroups(mount, parent)) {
      if (name != sandbox && !name.ends_with(":" + sandbox) && name != "runtime-rs-" + sandbox + ".scope") continue;
      pod.mutable_outside()->set_id(sandbox);
      measure_cgroup(mount, fmt::format("{}/{}", parent, name), query.proc_path, *pod.mutable_outside());
    }
  }
}

// containerd's shim is the parent of the sandbox's first process, and lives in the runtime's cgroup.
void add_shim(const CgroupQuery& query, const Directory& directory, v1::Cgroups::Pod& pod) {
  if (query.proc_path.empty() || pod.has_outside()) return;
  const std::vector<int> members = cgroup_members(directory, ".", "cgroup.procs");
  if (members.empty()) return;
  const auto parent = parse_int(Process(query.proc_path, std::ranges::min(members)).status("PPid"));
  if (!parent || std::ranges::find(members, *parent) != members.end()) return;
  const v1::Cgroups::Process shim = measure_process(query.proc_path, static_cast<int>(*parent));
  if (shim.name().starts_with("containerd-shim")) *pod.mutable_shim() = shim;
}

void read_pod_use(const Directory& directory, std::optional<std::int64_t> current, v1::Cgroups::Pod& pod) {
  if (const auto memory = read_memory_use(directory, ".", current)) {
    pod.set_working_set_bytes(memory->working_set);
    pod.set_unreclaimable_bytes(memory->unreclaimable);
  }
  if (const auto tasks = number_in(directory.read("pids.current"))) pod.set_tasks(*tasks);
}

// crun sets the limit on its child cgroup too, where it is met first.
void read_throttling(const Directory& pod, const std::string& name, v1::Cgroups::Child& child) {
  for (const char* file : {"/cpu.stat", "/container/cpu.stat"}) {
    const std::string stat = pod.read(name + file).value_or("");
    child.set_cpu_periods(std::max(child.cpu_periods(), keyed_number(stat, "nr_periods").value_or(0)));
    child.set_throttled_periods(std::max(child.throttled_periods(), keyed_number(stat, "nr_throttled").value_or(0)));
  }
}

// "max" is also what a node without swap shows, so it counts only once something has been swapped.
void read_swap(const Directory& pod, const std::string& name, const MemoryUse& memory, v1::Cgroups::Child& child) {
  const std::int64_t used = number_in(pod.read(name + "/memory.swap.current")).value_or(0);
  auto limit = number_in(pod.read(name + "/container/memory.swap.max"));
  if (!limit) limit = number_in(pod.read(name + "/memory.swap.max"));
  child.set_swapped_bytes(std::max<std::int64_t>(used - memory.swap_cache, 0));
  child.set_swap_limit_bytes(limit.value_or(used > 0 ? -1 : 0));
}

bool has_any(const std::optional<v1::MemoryEvents>& events) { return events && events->oom() + events->oom_kill() > 0; }

// A pod's containers are read one by one once it holds half of a limit, or has lately grown by a twentieth of one.
bool is_near_limit(const CgroupQuery& query, const v1::Cgroups::Pod& pod, CgroupSweep* sweep) {
  const auto limit = query.memory_limits.find(pod.uid());
  if (limit == query.memory_limits.end()) return false;
  const std::int64_t growth = sweep != nullptr ? sweep->memory_growth(pod.uid(), pod.unreclaimable_bytes()) : 0;
  return pod.unreclaimable_bytes() >= limit->second / 2 || growth >= limit->second / 20;
}

void read_containers(const CgroupQuery& query, const Directory& directory, const CpuList& pod_cpus, bool near_limit,
                     v1::Cgroups::Pod& pod) {
  if (pod_cpus) pod.set_effective_cpus(*pod_cpus);
  for (const std::string& name : directory.subdirectories()) {
    v1::Cgroups::Child& child = *pod.add_children();
    child.set_id(printable(child_id_of(name)));
    if (query.overhead_pods.contains(pod.uid())) measure_cgroup(directory, name, query.proc_path, child);
    // The kubelet does not look into child cgroups, such as the one in which crun keeps the processes.
    if (const auto ids = query.count_processes ? directory.read(name + "/cgroup.procs") : Error())
      pod.set_processes(pod.processes() + std::ssize(split_whitespace(*ids)));
    if (query.sandboxes.contains(child.id())) continue;
    if (const auto memory = near_limit ? read_memory_use(directory, name) : std::nullopt) {
      child.set_unreclaimable_bytes(memory->unreclaimable);
      read_swap(directory, name, *memory, child);
    }
    if (const auto seconds =
            !child.has_use() && query.pinned.contains(child.id()) ? read_cpu_seconds(directory, name) : std::nullopt)
      child.mutable_use()->set_cpu_seconds(*seconds);
    if (query.cpu_limited.contains(child.id())) read_throttling(directory, name, child);
    const CpuList cpus = container_cpus(directory, name, pod_cpus);
    if (!cpus || cpus->empty()) continue;
    child.set_effective_cpus(*cpus);
    const MaybeCpus allowed = query.runtime_cpus ? CpuSet::parse(*cpus) : std::nullopt;
    if (!allowed || allowed->within(*query.runtime_cpus)) continue;
    const MaybeCpus threads = inherited_thread_cpus(query, *query.runtime_cpus, directory, name);
    if (threads) child.set_thread_cpus(threads->str());
  }
}

}  // namespace

CgroupQuery cgroup_query_for(const v1::Snapshot& snapshot, const PodList& pods, std::string mount_path) {
  const v1::KubeletConfiguration& config = snapshot.kubelet().config();
  CgroupQuery query{.mount_path = std::move(mount_path), .configured_root = config.cgroup_root()};
  query.count_processes =
      has_key(config.eviction_hard(), "pid.available") || has_key(config.eviction_soft(), "pid.available");
  for (const auto& [uid, pinned] : pinned_pods(pods, snapshot.checkpoint()))
    query.pinned.insert(pinned.containers.begin(), pinned.containers.end());
  for (const auto& pod : pods) {
    if (!pod->parsed) continue;
    if (!pod->parsed->overhead.empty()) query.overhead_pods.emplace(pod->uid, "");
    for (const Container& container : pod->parsed->containers) {
      if (container.granted_limits()[kCpu].positive()) query.cpu_limited.insert(container.id());
      const Quantity limit = container.granted_limits()[kMemory];
      if (!limit.positive()) continue;
      std::int64_t& least = query.memory_limits.emplace(pod->uid, limit.value()).first->second;
      least = std::min(least, limit.value());
    }
  }
  return query;
}

Result<CgroupReading> read_cgroups(const CgroupQuery& query, CgroupSweep* sweep) {
  const auto mount = Directory::open(query.mount_path);
  if (!mount) return Error{mount.error().message};
  if (!mount->read("cgroup.controllers") && (mount->child("cpuset") || mount->child("memory"))) {
    return absence(
        "the node uses cgroup v1, so placement is unknown; a kubelet of 1.35 or later does not start on it, unless "
        "failCgroupV1 is false");
  }
  const auto top_path = find_pods_cgroup(*mount, query.configured_root);
  if (!top_path) return absence("there is no cgroup for pods, so placement is unknown");
  const auto top = mount->child(*top_path);
  if (!top) return Error{top.error().message};

  CgroupReading reading{.pods_path = query.mount_path + "/" + *top_path};
  if (query.runtime_cpus) reading.cgroups.set_runtime_cpus(query.runtime_cpus->str());
  const CpuList top_cpus = effective_cpus(*top, ".", effective_cpus(*mount, ".", std::nullopt));
  if (top_cpus == "") return failure("its files are empty, as tar and rsync leave them: copy the tree with `cp -r`");
  const auto events = read_memory_events(*top);
  if (sweep != nullptr && events) sweep->note_kills(events->oom_kill());
  for_each_pod_cgroup(*top, [&](const std::string& uid, const Directory& directory, const Directory& parent) {
    v1::Cgroups::Pod& pod = *reading.cgroups.add_pods();
    const auto memory = number_in(directory.read("memory.current"));
    if (CgroupSweep::Reading* last = sweep != nullptr && top_cpus ? sweep->last_reading(uid, *top_cpus) : nullptr) {
      const bool moved = last->has_moved_to(memory);
      if (moved) read_pod_use(directory, last->memory = memory, last->pod);
      if (!moved || !(query.count_processes || is_near_limit(query, last->pod, sweep))) {
        pod = last->pod;
        return;
      }
    }
    pod.set_uid(printable(uid));
    read_pod_use(directory, memory, pod);
    CpuList cpus = effective_cpus(directory, ".", std::nullopt);
    if (!cpus) cpus = effective_cpus(parent, ".", top_cpus);
    read_containers(query, directory, cpus, is_near_limit(query, pod, sweep), pod);
    if (const auto overhead = query.overhead_pods.find(uid); overhead != query.overhead_pods.end()) {
      add_outside_cgroup(query, *mount, overhead->second, pod);
      add_shim(query, directory, pod);
    }
    if (const auto own = has_any(events) ? read_memory_events(directory) : std::nullopt; has_any(own))
      *pod.mutable_memory_events() = *own;
    if (sweep == nullptr) return;
    pod.set_peak_rise_bytes(sweep->peak_rise(uid, number_in(directory.read("memory.peak")).value_or(0)));
    sweep->keep(pod, memory);
  });
  if (const auto after = read_memory_events(*top); events && after && after->oom_kill() == events->oom_kill())
    *reading.cgroups.mutable_memory_events() = *events;
  return reading;
}

}  // namespace headroom
