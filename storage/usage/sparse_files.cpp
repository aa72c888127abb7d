#include "storage/usage/sparse_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <optional>

#include "storage/usage/qcow2.h"

namespace headroom {
namespace {

constexpr std::int64_t kMinHoleBytes = 1 << 20;
constexpr std::int64_t kEmptyQcow2Bytes = 192 << 10;  // three clusters of the default size
constexpr std::size_t kListedSparseFiles = 8;

std::optional<std::int64_t> read_qcow2_virtual_bytes(int directory, const char* name, const FileStatus& expected) {
  // The name may have become a FIFO or a terminal since it was looked at.
  const Fd file = open_without_atime(directory, name, O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  const auto status = file ? status_of_descriptor(file.get()) : std::nullopt;
  if (!status || !S_ISREG(status->mode) || status->device != expected.device || status->inode != expected.inode) {
    return std::nullopt;
  }
  ::posix_fadvise(file.get(), 0, 0, POSIX_FADV_RANDOM);  // one page, with no readahead
  std::array<char, kQcow2HeaderBytes> header{};
  if (::pread(file.get(), header.data(), header.size(), 0) != std::ssize(header)) return std::nullopt;
  return parse_qcow2_virtual_bytes({header.data(), header.size()});
}

}  // namespace

FileExtent extent_from_status(const FileStatus& status) {
  const bool sparse = S_ISREG(status.mode) && status.size_bytes - status.bytes >= kMinHoleBytes;
  return {.actual_bytes = status.bytes,
          .virtual_bytes = sparse ? status.size_bytes : 0,
          .unwritten_bytes = status.unwritten_bytes()};
}

FileExtent extent_from_contents(int directory, const char* name, const FileStatus& status, UsageLedger& ledger) {
  FileExtent extent = extent_from_status(status);
  if (!S_ISREG(status.mode) || status.bytes == 0) return extent;
  if (status.size_bytes < kEmptyQcow2Bytes && !std::string_view(name).ends_with(".qcow2")) return extent;
  ledger.work += 4;
  // A guest can write a header into its raw disk, but cannot make the disk look smaller that way.
  const auto virtual_bytes = read_qcow2_virtual_bytes(directory, name, status);
  if (virtual_bytes) {
    extent.qcow2 = true;
    extent.virtual_bytes = std::max(extent.virtual_bytes, *virtual_bytes);
  }
  return extent;
}

std::int64_t add_promised_bytes(std::int64_t sum, std::int64_t change) {
  return change > INT64_MAX - sum ? INT64_MAX : std::max<std::int64_t>(0, sum + change);
}

void SparseFileSet::note(DirectoryId directory, std::string_view name, const FileExtent& extent) {
  const DirectoryRef ref = table_.ref(directory);
  auto slot = std::ranges::find_if(largest_, [&](const Listed& l) { return l.directory == ref && l.name == name; });
  if (extent.promised_bytes() == 0) {
    if (slot == largest_.end()) return;
    largest_.erase(slot);
    ledger_.changed = true;
    return;
  }
  if (slot == largest_.end()) {
    if (largest_.size() < kListedSparseFiles) {
      slot = largest_.emplace(largest_.end());
    } else {
      slot = std::ranges::min_element(largest_, {}, [](const Listed& l) { return l.extent.promised_bytes(); });
      if (slot->extent.promised_bytes() >= extent.promised_bytes()) return;
    }
  }
  if (slot->extent != extent) ledger_.changed = true;
  *slot = {ref, table_[directory].running_scan, std::string(name), extent};
}

void SparseFileSet::adjust(DirectoryId directory, std::int64_t promised_change_bytes) {
  if (promised_change_bytes == 0) return;
  Sum& sum = sums_[directory];
  sum = {table_.ref(directory), add_promised_bytes(sum.promised_bytes, promised_change_bytes)};
  if (sum.promised_bytes == 0) sums_.erase(directory);
  ledger_.changed = true;
}

void SparseFileSet::finish_scan(DirectoryId directory, std::int64_t promised_bytes) {
  const auto sum = sums_.find(directory);
  adjust(directory, promised_bytes - (sum == sums_.end() ? 0 : sum->second.promised_bytes));
  const auto unseen = [&](const Listed& l) {
    return l.directory.id == directory && l.scan != table_[directory].running_scan;
  };
  if (std::erase_if(largest_, unseen) > 0) ledger_.changed = true;
}

void SparseFileSet::drop_removed_directories() {
  ledger_.work += static_cast<std::int64_t>(sums_.size() / 64);
  std::erase_if(largest_, [this](const Listed& l) { return !table_.holds(l.directory); });
  std::erase_if(sums_, [this](const auto& entry) { return !table_.holds(entry.second.directory); });
}

void SparseFileSet::report(RootUsage& usage) const {
  for (const auto& [id, sum] : sums_)
    usage.promised_bytes = add_promised_bytes(usage.promised_bytes, sum.promised_bytes);
  for (const Listed& file : largest_) {
    usage.sparse_files.push_back({.path = table_.path_of(file.directory.id, file.name),
                                  .qcow2 = file.extent.qcow2,
                                  .actual_bytes = file.extent.actual_bytes,
                                  .virtual_bytes = file.extent.virtual_bytes});
  }
  std::ranges::sort(usage.sparse_files, std::greater{},
                    [](const SparseFile& file) { return file.virtual_bytes - file.actual_bytes; });
}

}  // namespace headroom
