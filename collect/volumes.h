// The free space of pods' persistent volumes, by statfs alone. Internal to this folder.
#pragma once

#include "model/readings.h"
#include "storage/filesystems.h"

namespace headroom {

class VolumeReader {
 public:
  explicit VolumeReader(const HostRoot& root) : root_(root), reader_(root) {}

  // Finds the volumes of the pods whose containers have changed. `pods_cgroup` is empty if it is unknown.
  void follow(const PodList& pods, const std::string& kubelet_root, const std::string& pods_cgroup);
  // After the Snapshot's filesystems. A volume that does not answer is named in the error, and the others are read.
  Status read(v1::Snapshot& snapshot);

 private:
  struct Volume {
    std::string name;
    std::string host_path;
    HangGuard guard{std::chrono::seconds(1)};
    bool hung = false;
  };
  struct PodVolumes {
    std::string containers;  // their ids, as of the search
    std::vector<Volume> volumes;
  };

  HostRoot root_;
  FilesystemReader reader_;
  HangGuard listing_guard_;
  std::map<std::string, PodVolumes> pods_;  // by UID
};

}  // namespace headroom
