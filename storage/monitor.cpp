#include "storage/monitor.h"

#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "storage/worker.h"

namespace headroom {
namespace {

// Names that pods chose are raw bytes, and protobuf's text must be UTF-8.
std::string shown_path(std::string_view path) { return shorten(printable(path), 256); }

class UsageBuilder {
 public:
  explicit UsageBuilder(v1::DiskUsage& usage) : usage_(usage) {}

  v1::DiskUsage::Pod& pod(const std::string& uid) {
    v1::DiskUsage::Pod*& found = pods_[uid];
    if (found == nullptr) (found = usage_.add_pods())->set_uid(uid);
    return *found;
  }

  v1::DiskUsage::Item& item(const std::string& owner, v1::DiskUsage::Item::Kind kind, const std::string& device) {
    v1::DiskUsage::Item& added = owner.empty() ? *usage_.add_unowned() : *pod(owner).add_items();
    added.set_kind(kind);
    if (kind != v1::DiskUsage::Item::MEMORY_VOLUME) added.set_device(device);
    return added;
  }

  void add_root(const UsageTarget& target, const RootUsage& root, const std::string& device) {
    v1::DiskUsage::Item& added = item(target.root.owner, target.kind, device);
    added.set_name(target.name);
    added.set_bytes(root.bytes);
    added.set_inodes(root.inodes);
    added.set_unwritten_bytes(root.unwritten_bytes);
    added.set_promised_bytes(root.promised_bytes);
    for (const SparseFile& file : root.sparse_files) {
      v1::SparseFile& sparse = *added.add_sparse_files();
      sparse.set_path(shown_path(target.name + "/" + file.path));
      sparse.set_qcow2(file.qcow2);
      sparse.set_actual_bytes(file.actual_bytes);
      sparse.set_virtual_bytes(file.virtual_bytes);
    }
  }

  void add_deleted(const DeletedUsage& deleted, const std::string& device) {
    v1::DiskUsage::Item& added = item(deleted.owner, v1::DiskUsage::Item::DELETED, device);
    added.set_name(shown_path(deleted.largest_path));
    added.set_bytes(deleted.bytes);
    added.set_inodes(deleted.inodes);
    added.set_unwritten_bytes(deleted.unwritten_bytes);
    added.set_pid(deleted.largest_pid);
  }

 private:
  v1::DiskUsage& usage_;
  std::map<std::string, v1::DiskUsage::Pod*> pods_;
};

}  // namespace

UsageMonitor::~UsageMonitor() {
  for (const auto& [device, worker] : workers_) worker->stop();
}

void UsageMonitor::set_targets(std::map<std::string, DeviceTargets> by_device, const ProcessLister& list_processes) {
  std::erase_if(workers_, [&](const auto& entry) {
    if (!by_device.contains(entry.first)) entry.second->stop();
    return !by_device.contains(entry.first);
  });
  for (auto& [device, wanted] : by_device) {
    std::shared_ptr<UsageWorker>& worker = workers_[device];
    if (!worker) worker = std::make_shared<UsageWorker>(on_change_);
    worker->ensure_running(wanted.local_path, proc_path_, hurry_);
    worker->set_targets(std::move(wanted.targets), list_processes);
  }
}

void UsageMonitor::await_measured(Seconds patience) const {
  const Uptime deadline = uptime() + patience;
  for (const auto& [device, worker] : workers_) {
    while (!worker->measured() && uptime() < deadline) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

bool UsageMonitor::moved() const {
  return std::ranges::any_of(workers_, [](const auto& entry) { return entry.second->moved(); });
}

Status UsageMonitor::read(v1::DiskUsage& usage) const {
  UsageBuilder builder(usage);
  Status status;
  usage.set_deleted_files_known(true);
  for (const auto& [device, worker] : workers_) {
    const UsageWorker::Published published = worker->take();
    if (published.stuck) status = failure("{} does not answer", device);
    for (const UsageTarget& target : *published.targets) {
      const RootUsage* root = published.stuck ? nullptr : find_root(*published.usage, target.root.path);
      if (root != nullptr && root->measured) {
        builder.add_root(target, *root, device);
      } else if (!target.root.owner.empty()) {
        builder.pod(target.root.owner).set_incomplete(true);
      }
    }
    if (published.stuck || !published.usage->deleted_known) usage.set_deleted_files_known(false);
    if (published.stuck) continue;
    for (const DeletedUsage& deleted : published.usage->deleted) builder.add_deleted(deleted, device);
  }
  return status;
}

}  // namespace headroom
