// Keeps the disk usage of many directory trees on one filesystem current, at a small share of the cost of walking them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/instant.h"
#include "storage/usage/amount.h"

namespace headroom {

// A tree that is measured as the kubelet measures it.
struct UsageRoot {
  enum class Shape {
    kTree,   // everything below `path`, and `path` itself
    kFiles,  // only the non-directories directly in `path`
    kFile,   // `path` is one file
  };
  std::string path;   // absolute, as this process sees it; identifies the root
  std::string owner;  // the pod's UID; empty for none
  Shape shape = Shape::kTree;
  bool is_layer = false;  // an overlay's upper directory, which its owner sees as "/"

  bool operator==(const UsageRoot&) const = default;
};

// A qcow2 or sparse file that can grow well past its present size.
struct SparseFile {
  std::string path;  // below the root; raw bytes, perhaps not UTF-8
  bool qcow2 = false;
  std::int64_t actual_bytes = 0;
  std::int64_t virtual_bytes = 0;
};

struct RootUsage {
  std::string path;
  bool measured = false;  // false until the first scan ends, and while the root is unreadable; a missing root is 0
  std::int64_t bytes = 0;
  std::int64_t inodes = 0;
  std::int64_t unwritten_bytes = 0;      // of `bytes`, those past the ends of files that changed lately
  std::int64_t promised_bytes = 0;       // virtual minus actual size, over all its sparse files
  std::vector<SparseFile> sparse_files;  // the largest few
};

// Files on this filesystem that have no name any more, but that an owner's processes hold open.
struct DeletedUsage {
  std::string owner;
  std::int64_t bytes = 0;
  std::int64_t inodes = 0;
  std::int64_t unwritten_bytes = 0;
  int largest_pid = 0;
  std::string largest_path;  // as the process saw it; raw bytes
};

struct TrackedUsage {
  std::vector<RootUsage> roots;
  std::vector<DeletedUsage> deleted;
  bool deleted_known = false;  // false until the first look at the processes, and when they may not be inspected
};

struct OwnedProcess {
  std::string owner;
  int pid = 0;
};

// Not thread-safe. Its calls block if the filesystem hangs, so give each tracker a thread of its own.
class UsageTracker {
 public:
  struct Options {
    std::string filesystem_path;  // any directory on the filesystem
    std::string proc_path;
    std::function<std::vector<OwnedProcess>()> list_processes;  // costly: called only to search for open files
    const std::atomic<bool>* stop = nullptr;                    // cuts a long step short
  };

  explicit UsageTracker(Options options);
  UsageTracker(const UsageTracker&) = delete;
  UsageTracker& operator=(const UsageTracker&) = delete;
  ~UsageTracker();

  // Keeps what is known about the roots that stay.
  void set_roots(const std::vector<UsageRoot>& roots);

  // One bounded piece of work; call it about once a second. True if `usage()` changed.
  bool step(Uptime now);

  // How far usage has moved since the last call, up or down; first scans do not count. Far cheaper than `usage()`.
  DiskAmount take_movement();

  TrackedUsage usage() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace headroom
