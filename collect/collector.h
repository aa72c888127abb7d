// A Snapshot of the node that this process runs on.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "kube/credentials.h"
#include "model/readings.h"

namespace headroom {

struct CollectorOptions {
  std::string host_root = "/";
  // Null for no API server.
  std::shared_ptr<Credentials> credentials;
  // For one reading that someone waits for: no watch, and more patience.
  bool once = false;

  // Each is found unasked when empty. Paths are the host's.
  std::string node_name;
  std::string cri_socket;
  std::string kubelet_root;
  std::string kubelet_config;
  // To read /configz.
  std::string kubelet_url;
  std::string kubelet_ca;

  // Called from other threads. The second may be called after the Collector has gone.
  std::function<void()> on_pods_changed;
  std::function<void()> on_usage_changed;
  // Setting it cuts a reading short.
  const std::atomic<bool>* stop = nullptr;
};

class Collector {
 public:
  // Construct it before any thread starts: hwloc and libcgroup keep global state.
  explicit Collector(CollectorOptions options);
  ~Collector();

  // For any thread. Fails while it is out of date.
  Result<v1::Node> watched_node() const;

  // Only the topology, the reservation and the checkpoint: enough to know which CPUs to keep off.
  v1::Snapshot collect_cpus();
  // Every reader, each within a deadline. One that fails is recorded, and does not stop the others.
  Readings collect();
  // Whether pods' disk usage has changed by enough to be worth `refresh_disks`.
  bool disks_moved() const;
  // Later Snapshots name the host's directories that grew on these devices since then. An empty map ends the search.
  void seek_host_growth(const std::map<std::string, Instant>& devices);
  // Brings the time, the filesystems and the usage of the last Snapshot up to date.
  void refresh_disks(v1::Snapshot& snapshot);

 private:
  class Readers;
  std::unique_ptr<Readers> readers_;
};

// False for a machine with neither a kubelet nor pods.
bool is_kubernetes_node(const v1::Snapshot& snapshot);

}  // namespace headroom
