// A node's disks as admission sees them, and what a pod needs of them.
#pragma once

#include <algorithm>
#include <optional>

#include "model/known.h"
#include "model/pod.h"

namespace headroom {

// Pods choose their requests and their files' virtual sizes. Each is cut to this, so that sums stay in range.
inline constexpr std::int64_t kMostDiskBytes = std::int64_t{1} << 50;

struct DiskNeed {
  DiskNeed() = default;
  DiskNeed(const Pod& pod, const ResourceList& requests);

  std::int64_t bytes() const { return std::max(request, writes.value_or(0)); }
  std::int64_t request_beyond_writes() const { return bytes() - writes.value_or(0); }
  void will_write(std::int64_t at_least) { writes = std::max(writes.value_or(0), std::min(at_least, kMostDiskBytes)); }

  std::int64_t request = 0;
  std::optional<std::int64_t> writes;  // where someone has said
  bool to_volume = false;              // otherwise to its containers' own filesystems
};

struct DiskRoom {
  // The largest need that it can meet.
  std::int64_t room() const;

  std::string_view name;         // nodefs or imagefs
  std::int64_t writable = 0;     // before the first threshold, or before it is full
  Known<std::int64_t> promised;  // what pods can still grow by: their volumes' sparse files, and declared writes
  std::int64_t requested = 0;    // by pods, beyond the writes that `promised` counts
  std::int64_t written = 0;      // of that
};

struct Disks {
  explicit Disks(const Gap& both) : volumes(both), layers(both) {}

  const Known<DiskRoom>& of(const DiskNeed& need) const { return need.to_volume ? volumes : layers; }
  // Adds to what is requested of the disk that such a pod writes to.
  void charge(const DiskNeed& need, std::int64_t bytes);

  Known<DiskRoom> volumes;  // where emptyDirs and logs lie
  Known<DiskRoom> layers;   // where a container's own filesystem lies; often the same
};

}  // namespace headroom
