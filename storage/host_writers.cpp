#include "storage/host_writers.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "storage/pod_mounts.h"

namespace headroom {
namespace {

// Node agents mount these to read or to manage them, and the host writes there too.
bool is_the_hosts_own(std::string_view directory) {
  for (const std::string_view own : {"/etc", "/home", "/mnt", "/opt", "/root", "/srv", "/tmp", "/usr", "/var/cache",
                                     "/var/crash", "/var/lib", "/var/log/audit", "/var/log/journal", "/var/tmp"}) {
    if (path_within(own, directory)) return true;
  }
  return false;
}

}  // namespace

void HostWriters::look(const GrowthQuery& query) {
  const std::string proc = query.root_prefix + "/proc";
  const auto host = parse_mountinfo(read_file(proc + "/1/mountinfo").value_or(""));
  const Mount* device = mount_holding(host, query.local_path.substr(query.root_prefix.size()));
  if (!query.list_pods || device == nullptr) return;
  mounted_by_.clear();
  std::map<int, std::string> pod_of;
  for (const auto& [pod, pids] : query.list_pods()) {
    for (const int pid : pids) pod_of[pid] = pod;
    for (const auto& [path, number] : writable_host_directories(proc, pids, host)) {
      const auto holds_it = [&](const std::string& counted) { return path_within(query.root_prefix + path, counted); };
      if (number == device->device && std::ranges::none_of(query.passed_over, holds_it)) mounted_by_[path].insert(pod);
    }
  }
  written_.clear();
  const auto boot = read_boot_time(proc);
  for (const Process& process : list_processes(proc)) {
    const std::int64_t bytes = keyed_number(process.read("io"), "write_bytes:").value_or(0);
    if (looks_ == 0 && bytes > 0 && process.started_at(boot) < query.since) written_at_first_[process.pid()] = bytes;
    const auto earlier = written_at_first_.find(process.pid());
    written_[pod_of[process.pid()]] +=
        std::max<std::int64_t>(bytes - (earlier == written_at_first_.end() ? 0 : earlier->second), 0);
  }
  ++looks_;
}

std::vector<std::string> HostWriters::volumes() const {
  std::set<std::string, std::greater<>> all;
  for (const auto& [directory, pods] : mounted_by_) {
    if (!is_the_hosts_own(directory)) all.insert(directory);
  }
  for (const auto& [directory, pod] : named_) all.insert(directory);
  return {all.begin(), all.end()};
}

std::string HostWriters::writer_of(const std::string& directory, std::int64_t bytes) {
  std::string busiest;
  for (const auto& [mounted, pods] : mounted_by_) {
    if (!path_within(directory, mounted)) continue;
    for (const std::string& pod : pods) {
      if (busiest.empty() || written_[pod] > written_[busiest]) busiest = pod;
    }
  }
  const auto explains = [&](const std::string& who) { return written_[who] > 0 && written_[who] >= bytes / 2; };
  if (!busiest.empty() && explains(busiest)) return named_[directory] = busiest;
  // A file that is allocated and not written shows in nobody's count. It is then the pod's, if the directory is that
  // pod's alone and the host's processes have been seen to write less.
  const auto own = mounted_by_.find(directory);
  if (own != mounted_by_.end() && own->second.size() == 1 && !is_the_hosts_own(directory) && looks_ > 1 &&
      !explains(""))
    return named_[directory] = *own->second.begin();
  return named_.contains(directory) ? named_[directory] : "";
}

}  // namespace headroom
