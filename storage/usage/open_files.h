// Searches the descriptors of processes for deleted files, which it then follows, and for files open for writing.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/usage/amount.h"
#include "storage/usage/file_status.h"
#include "storage/usage/tracker.h"

namespace headroom {

// A regular file on the filesystem that is open for writing, or deleted.
struct OpenFile {
  std::string_view path;  // as the process sees it
  std::uint64_t inode = 0;
  bool in_layer = false;  // on the process's overlay root
  bool deleted = false;   // newly seen so; its directory may still count it
};

// The search only ever stats through /proc, so it holds no file open itself.
class OpenFileSearch {
 public:
  struct Callbacks {
    std::function<bool(const std::string& owner)> has_layer;
    std::function<void(const std::string& owner, const OpenFile&)> on_file;
  };

  OpenFileSearch(std::string proc_path, Callbacks callbacks, UsageLedger& ledger)
      : proc_path_(std::move(proc_path)), callbacks_(std::move(callbacks)), ledger_(ledger) {}

  void start(std::vector<OwnedProcess> processes, std::uint64_t device);
  // Does about this much of the search. True when it has ended.
  bool run(std::int64_t work);

  // Looks again at the deleted files that are growing, and at up to `others` more in turn. False if one was closed:
  // it no longer counts, but only a search can tell whether another descriptor holds it.
  bool refresh_deleted(std::size_t others);

  bool searched() const { return searches_ > 0; }
  void report(TrackedUsage& usage) const;

 private:
  using FileKey = std::pair<std::uint64_t, std::uint64_t>;  // device and inode
  struct DeletedFile {
    std::string owner;
    int pid = 0;
    std::string descriptor;
    std::string path;
    std::int64_t bytes = 0;
    std::int64_t unwritten_bytes = 0;
    double grew_at_seconds = 0;
    std::uint64_t search = 0;  // the last to see it
    bool held = true;          // false once `descriptor` is found closed
  };

  bool search_process(const OwnedProcess& process, std::int64_t work_limit);
  bool inspect(const OwnedProcess& process, int descriptors, const char* descriptor);
  bool on_overlay_root(const OwnedProcess& process, const FileStatus& file);
  void note_deleted(const OwnedProcess& process, const char* descriptor, std::string_view path, const FileStatus& file);
  bool refresh(const FileKey& key, DeletedFile& file);
  void set_state(DeletedFile& file, const std::optional<FileStatus>& held);
  void finish();
  std::string process_path(int pid) const { return proc_path_ + '/' + std::to_string(pid); }

  std::string proc_path_;
  Callbacks callbacks_;
  UsageLedger& ledger_;
  std::uint64_t device_ = 0;
  std::vector<OwnedProcess> processes_;  // still to search, the last first
  std::int64_t offset_ = 0;              // in the last one's descriptors
  std::int64_t inspected_ = 0;
  std::int64_t denied_ = 0;
  std::uint64_t searches_ = 0;  // that have ended
  bool known_ = false;
  std::map<FileKey, DeletedFile> deleted_;
  std::map<std::string, std::size_t> deleted_per_owner_;
  FileKey last_refreshed_;
};

}  // namespace headroom
