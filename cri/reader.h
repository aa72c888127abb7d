// The container runtime's sandboxes, containers and images, by polling CRI v1. Its event stream is left alone: on
// containerd 1.7 a second subscriber steals the kubelet's events.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/host_root.h"
#include "base/instant.h"
#include "base/rpc/unary.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

struct RuntimeSandbox {
  std::string pod_uid;
  std::string pod_name;
  std::string pod_namespace;
  bool ready = false;

  // From the verbose status; zero where the runtime does not say.
  bool inspected = false;
  std::optional<Uptime> asked_at;
  std::int64_t cpu_shares = 0;
  std::int64_t overhead_cpu_shares = 0;
  std::int64_t overhead_memory_bytes = 0;
};

struct RuntimeContainer {
  std::string pod_uid;
  std::string name;
  std::string image;
  bool running = false;
  bool exited = false;

  bool inspected = false;
  std::int64_t cpu_shares = 0;
  std::int64_t memory_limit_bytes = 0;
  std::vector<std::string> mounted_images;
  std::string layer_path;  // the host's; empty unless it is an overlay that was seen mounted

  // The runtime's own figures, for a layer without a path. Absent unless it gave them when last asked.
  struct Layer {
    std::int64_t bytes = 0;
    std::int64_t inodes = 0;
  };
  std::optional<Layer> layer;
  std::optional<Uptime> asked_at;
};

struct RuntimeState {
  v1::Runtime runtime;
  std::map<std::string, RuntimeSandbox> sandboxes;  // by id
  std::map<std::string, RuntimeContainer> containers;
  std::string image_path;
  std::string container_path;
  bool current = false;
  unsigned listings = 0;
};

class RuntimeReader {
 public:
  // Each refresh spends at most `patience` on containers that it has not seen before.
  RuntimeReader(HostRoot root, Seconds patience) : root_(std::move(root)), patience_(patience) {}

  // `socket` is the host's path. Without `relist` only the images' disk usage is asked for, if all else is known.
  Status refresh(const std::string& socket, bool relist);
  // After a failure, what was last known.
  const RuntimeState& state() const { return state_; }

 private:
  struct KnownImage {
    v1::Runtime::Image image;
    std::vector<std::string> digests;
  };

  Status list_pods();
  Status read_image_disk();
  Status list_images();
  // False if there was nothing to ask.
  bool inspect_new();
  void mark_used_images();

  HostRoot root_;
  Seconds patience_;
  UnaryClient client_;
  RuntimeState state_;
  bool inspected_any_ = false;
  std::map<std::string, KnownImage> images_;
  std::optional<Uptime> images_listed_at_;
};

}  // namespace headroom
