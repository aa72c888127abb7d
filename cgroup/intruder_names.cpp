#include "cgroup/intruder_names.h"

#include <fmt/core.h>

#include <cmath>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "cgroup/layout.h"

namespace headroom {
namespace {

using Intruder = v1::Host::Intruder;

constexpr double kLeastLoad = 0.01;
constexpr double kLeastInterruptsPerSecond = 500;

// The number that follows `prefix` in a name such as "vhost-1234" or "irq/42-eth0".
std::optional<int> number_after(std::string_view name, std::string_view prefix) {
  const auto number =
      name.starts_with(prefix) ? parse_int(split_once(name.substr(prefix.size()), '-').first) : std::nullopt;
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// Such a thread has its CPU's number after the slash: ksoftirqd/3, migration/3, kworker/3:1.
bool is_per_cpu(std::string_view kernel_thread) {
  return parse_int(split_once(split_once(kernel_thread, '/').second, ':').first).has_value();
}

// A disk completes a request on the CPU that sent it.
bool is_disk_queue(std::string_view handler) { return handler.starts_with("nvme") || contains(handler, "-req"); }

class Search {
 public:
  Search(const std::string& uid, const PinnedPod& pod, const ActivityChange& change)
      : uid_(uid), pod_(pod), change_(change) {}

  void add_threads() {
    for (const auto& [id, thread] : change_.after.threads) {
      const auto earlier = change_.before.threads.find(id);
      const bool is_new = earlier == change_.before.threads.end();
      const double load = (thread.seconds - (is_new ? 0 : earlier->second.seconds)) / change_.time.count();
      const bool was_there = pod_.cpus.has(thread.last_cpu) || (!is_new && pod_.cpus.has(earlier->second.last_cpu));
      if (was_there && load >= kLeastLoad) add_thread(thread, load);
    }
  }

  // The kernel does not time each interrupt, so they share the time by their counts.
  void add_interrupts(double load) {
    std::map<int, double> rates;
    double all = 0;
    for (const auto& [number, interrupt] : change_.after.interrupts) {
      const auto earlier = change_.before.interrupts.find(number);
      if (earlier == change_.before.interrupts.end()) continue;
      for (const auto& [cpu, count] : earlier->second.counts) {
        if (pod_.cpus.has(cpu) && interrupt.counts.contains(cpu))
          rates[number] += std::max(static_cast<double>(interrupt.counts.at(cpu) - count), 0.0) / change_.time.count();
      }
      all += rates[number];
    }
    for (const auto& [number, rate] : rates) {
      if (rate >= kLeastInterruptsPerSecond) add_interrupt(number, load * rate / all);
    }
  }

  std::vector<Intruder> finish(double thread_load) {
    // Busy time that is sampled at ticks can be some way off on each CPU.
    if (const double unseen = thread_load - explained_; unseen >= 0.5 + 0.05 * pod_.cpus.size())
      add(Intruder::KIND_UNSPECIFIED, "", unseen);
    std::vector<Intruder> all;
    all.reserve(found_.size());
    for (auto& [key, tally] : found_) all.push_back(std::move(tally.intruder));
    return all;
  }

 private:
  struct Tally {
    Intruder intruder;
    double busiest = 0;
  };

  void add(Intruder::Kind kind, const std::string& name, double load, std::string_view detail = {}, int pid = 0) {
    auto& [intruder, busiest] = found_[{kind, name}];
    intruder.set_victim_uid(uid_);
    intruder.set_kind(kind);
    intruder.set_name(printable(name));
    intruder.set_millis(intruder.millis() + std::llround(1000 * load));
    if (load <= busiest) return;
    busiest = load;
    intruder.set_detail(printable(detail));
    intruder.set_pid(pid);
  }

  void add_thread(const CpuActivity::Thread& thread, double load) {
    if (!thread.of_kernel) return add_process(thread.pid, load, false);
    // Threads with these names work for a VM's process, whose PID ends their name.
    for (const char* prefix : {"vhost-", "kvm-pit/", "kvm-nx-lpage-recovery-"}) {
      if (const auto owner = number_after(thread.name, prefix)) return add_process(*owner, load, true);
    }
    explained_ += load;
    if (const auto number = number_after(thread.name, "irq/")) return add_interrupt(*number, load);
    if (!is_per_cpu(thread.name)) add(Intruder::KERNEL, thread.name, load);
  }

  void add_process(int pid, double load, bool on_its_behalf) {
    const Process process(change_.root.plain("/proc"), pid);
    const std::string text = process.read("cgroup");
    const std::string_view cgroup = trim(std::string_view(text).substr(text.rfind("::/") + 1));
    // The pinned containers' own time has been taken off the load already.
    if (on_its_behalf || std::ranges::none_of(pod_.containers, [&](const auto& id) { return contains(cgroup, id); }))
      explained_ += load;
    std::string unit = "of the root cgroup";
    for (const std::string_view part : split(cgroup, '/')) {
      if (const auto other = contains(cgroup, "kubepods") ? pod_uid_of(part) : std::nullopt) {
        if (*other != uid_) add(Intruder::POD, *other, load, process.name(), pid);
        return;
      }
      if (part.size() > 1 && !unit.ends_with(".service") && !unit.ends_with(".scope")) unit = part;
    }
    // A process that has ended since may have been the pod's.
    if (!text.empty()) add(Intruder::UNIT, unit, load, process.name(), pid);
  }

  void add_interrupt(int number, double load) {
    const auto interrupt = change_.after.interrupts.find(number);
    const std::string handler = interrupt == change_.after.interrupts.end() ? "" : interrupt->second.handler;
    if (!is_own_interrupt(number, handler)) add(Intruder::INTERRUPT, std::to_string(number), load, handler);
  }

  bool is_own_interrupt(int number, std::string_view handler) const {
    bool held_by_another = false;
    for (const v1::PluginDevices& held : change_.devices.held()) {
      const bool has_it = std::ranges::any_of(held.ids(), [&](const std::string& id) {
        return contains(id, ":") && !contains(id, "/") &&
               (contains(handler, id) ||
                path_exists(change_.root.plain(fmt::format("/sys/bus/pci/devices/{}/msi_irqs/{}", id, number))));
      });
      // A GPU's id is not its address, but its driver has the vendor's name: nvidia.com/gpu and "nvidia".
      if (held.pod_uid() == uid_ && (has_it || handler.starts_with(split_once(held.resource(), '.').first)))
        return true;
      held_by_another = held_by_another || has_it;
    }
    return !held_by_another && (handler.starts_with("vfio") || is_disk_queue(handler));
  }

  const std::string& uid_;
  const PinnedPod& pod_;
  const ActivityChange& change_;
  std::map<std::pair<Intruder::Kind, std::string>, Tally> found_;
  double explained_ = 0;
};

}  // namespace

std::vector<Intruder> name_intruders(const std::string& uid, const PinnedPod& pod, const ForeignLoad& load,
                                     const ActivityChange& change) {
  Search search(uid, pod, change);
  search.add_threads();
  search.add_interrupts(load.interrupts);
  return search.finish(load.threads);
}

}  // namespace headroom
