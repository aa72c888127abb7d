#include "storage/filesystems.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "base/file.h"
#include "base/mountinfo.h"
#include "base/text.h"

namespace headroom {
namespace {

struct Measured {
  std::string local_path;
  dev_t device = 0;
  struct statvfs figures {};
};

Result<Measured> measure_filesystem(const HostRoot& root, const std::string& host_path) {
  Measured measured{root.resolve(host_path)};
  struct stat info {};
  if (::stat(measured.local_path.c_str(), &info) != 0 || ::statvfs(measured.local_path.c_str(), &measured.figures) != 0)
    return system_error("statfs");
  measured.device = info.st_dev;
  return measured;
}

}  // namespace

FilesystemReader::KnownDevice FilesystemReader::describe_device(std::uint64_t device, const std::string& local_path) {
  if (const auto known = devices_.find(device); known != devices_.end()) return known->second;
  const std::string number = fmt::format("{}:{}", major(device), minor(device));
  const auto mounts = parse_mountinfo(read_file(root_.plain("/proc/1/mountinfo")).value_or(""));
  const auto same = std::ranges::find(mounts, number, &Mount::device);
  // A btrfs subvolume has a number that no mount shows.
  const Mount* mount = same != mounts.end() ? &*same : mount_holding(mounts, local_path.substr(root_.plain("").size()));
  if (mount == nullptr || (same == mounts.end() && !mount->device.starts_with("0:"))) return {number};
  const bool unique = mount->source.starts_with("/dev/");
  return devices_[device] = {printable(unique ? mount->source : fmt::format("{} ({})", mount->source, mount->device)),
                             mount->type == "xfs" ? mount->point : ""};
}

Result<FoundFilesystem> FilesystemReader::read(v1::Filesystem::Role role, const std::string& host_path) {
  auto found = read(host_path, guards_[role]);
  if (found) found->filesystem.set_role(role);
  return found;
}

Result<FoundFilesystem> FilesystemReader::read(const std::string& host_path, HangGuard& guard) {
  const auto measured = guard.run<Measured>([root = root_, host_path] { return measure_filesystem(root, host_path); });
  if (!measured) return measured.error().within(printable(host_path));
  const KnownDevice device = describe_device(measured->device, measured->local_path);
  // In an XFS project with a limit, statfs gives the project's figures. The kubelet asks at the mount point.
  const auto whole = device.xfs_mount.empty() ? measured : guard.run<Measured>([root = root_, device] {
    return measure_filesystem(root, device.xfs_mount);
  });
  const struct statvfs& figures = whole && whole->device == measured->device ? whole->figures : measured->figures;
  const auto bytes = [&](fsblkcnt_t blocks) { return static_cast<std::int64_t>(blocks * figures.f_frsize); };
  FoundFilesystem found{.local_path = measured->local_path};
  v1::Filesystem& filesystem = found.filesystem;
  filesystem.set_path(printable(host_path));
  filesystem.set_device(device.name);
  if (measured->figures.f_blocks < figures.f_blocks && measured->figures.f_bavail < figures.f_bavail)
    filesystem.set_quota_available_bytes(bytes(measured->figures.f_bavail));
  filesystem.set_capacity_bytes(bytes(figures.f_blocks));
  filesystem.set_available_bytes(bytes(figures.f_bavail));
  filesystem.set_used_bytes(bytes(figures.f_blocks - figures.f_bfree));
  filesystem.set_inodes(static_cast<std::int64_t>(figures.f_files));
  filesystem.set_inodes_free(static_cast<std::int64_t>(figures.f_ffree));
  return found;
}

}  // namespace headroom
