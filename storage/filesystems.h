// The filesystems behind the kubelet's and the runtime's directories.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/guard.h"
#include "base/host_root.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

struct FoundFilesystem {
  v1::Filesystem filesystem;
  std::string local_path;  // the directory as this process sees it, with symlinks resolved
};

class FilesystemReader {
 public:
  explicit FilesystemReader(HostRoot root) : root_(std::move(root)) {}

  // A mount that hangs fails this role alone, and at once from the second time on.
  Result<FoundFilesystem> read(v1::Filesystem::Role role, const std::string& host_path);
  // For a directory that has no role.
  Result<FoundFilesystem> read(const std::string& host_path, HangGuard& guard);

 private:
  struct KnownDevice {
    std::string name;
    std::string xfs_mount;  // its first mount point, if it is XFS
  };

  KnownDevice describe_device(std::uint64_t device, const std::string& local_path);

  HostRoot root_;
  std::map<v1::Filesystem::Role, HangGuard> guards_;
  std::map<std::uint64_t, KnownDevice> devices_;
};

}  // namespace headroom
