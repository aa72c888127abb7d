#include "storage/host_growth.h"

#include <sys/stat.h>

#include <thread>

#include "base/clock.h"
#include "base/file.h"
#include "base/latest.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/usage/slow_walk.h"
#include "storage/worker.h"

namespace headroom {
namespace {

constexpr std::int64_t kWorkPerLook = 400'000;  // each about one statx
constexpr std::size_t kMostDirectories = 4096;
constexpr std::size_t kMostFollowedFiles = 256;
constexpr std::size_t kDeepestNamed = 4;

std::string mount_point_of(const GrowthQuery& query) {
  const auto device_of = [](const std::string& path) {
    return status_of_target(AT_FDCWD, (path + "/.").c_str()).value_or(FileStatus()).device;
  };
  std::string path = query.local_path;
  while (path.size() > query.root_prefix.size() && device_of(path.substr(0, path.rfind('/'))) == device_of(path))
    path.resize(path.rfind('/'));
  return path;
}

std::vector<v1::DiskUsage::HostGrowth> largest_of(const std::map<std::string, DiskAmount>& grown,
                                                  const GrowthQuery& query) {
  constexpr std::size_t kMostListed = 4;
  std::vector<std::pair<std::string, DiskAmount>> rest(grown.begin(), grown.end());
  std::vector<v1::DiskUsage::HostGrowth> found;
  for (const auto measure : {&DiskAmount::bytes, &DiskAmount::inodes}) {
    std::ranges::stable_sort(rest, {}, [&](const auto& each) { return each.second.*measure; });
    for (std::size_t i = 0; i < kMostListed && !rest.empty(); ++i, rest.pop_back()) {
      const auto& [path, amount] = rest.back();
      if (amount.bytes < kMiB && amount.inodes < 100) break;
      v1::DiskUsage::HostGrowth& each = found.emplace_back();
      each.set_device(query.device);
      each.set_path(shorten(printable(path.empty() ? "/" : path), 256));
      each.set_bytes(amount.bytes);
      each.set_inodes(amount.inodes);
    }
  }
  return found;
}

}  // namespace

std::vector<v1::DiskUsage::HostGrowth> find_host_growth(const GrowthQuery& query,
                                                        std::map<std::uint64_t, std::int64_t>& first_sizes) {
  const auto since_ns = static_cast<std::int64_t>(unix_seconds(query.since) * 1e9);
  const std::string top = mount_point_of(query);
  const std::uint64_t device = status_of_target(AT_FDCWD, query.local_path.c_str()).value_or(FileStatus()).device;
  std::vector<std::string> passed_over = query.passed_over;
  std::map<std::string, DiskAmount> grown;
  UsageLedger ledger;
  // Where things usually pile up comes first, in case the work runs out.
  for (const char* part :
       {"/var/crash", "/var/log", "/var/tmp", "/tmp", "/var", "/home", "/root", "/opt", "/srv", ""}) {
    const std::string start = *part == 0 ? top : query.root_prefix + part;
    if (status_of_entry(AT_FDCWD, (start + (*part == 0 ? "/." : "")).c_str()).value_or(FileStatus()).device != device)
      continue;
    const auto visit = [&](const SlowWalk& walk, const char* name, const FileStatus& status) {
      if (S_ISDIR(status.mode) &&
          std::ranges::count(passed_over, fmt::format("{}{}/{}", start, walk.place(kDeepestNamed * 2), name)) > 0)
        return false;
      DiskAmount more{status.bytes, 1};
      if (status.birth_ns < since_ns) {
        if (status.ctime_ns < since_ns || status.bytes < kMiB ||
            (first_sizes.size() >= kMostFollowedFiles && !first_sizes.contains(status.inode)))
          return true;
        more = {status.bytes - first_sizes.emplace(status.inode, status.bytes).first->second, 0};
      }
      const std::string place = (start + walk.place(kDeepestNamed)).substr(query.root_prefix.size());
      auto levels = split(place, '/');
      levels.resize(std::min(levels.size(), kDeepestNamed + 1));
      const std::string directory = join({levels.begin(), levels.end()}, "/");
      if (more.bytes >= 0 && (grown.size() < kMostDirectories || more.bytes >= 64 * kMiB || grown.contains(directory)))
        grown[directory] += more;
      return true;
    };
    static_cast<void>(
        SlowWalk(start + "/", ledger, visit).run(std::max<std::int64_t>(kWorkPerLook - ledger.work, 1000)));
    passed_over.push_back(start);
  }
  return largest_of(grown, query);
}

struct HostGrowthSearch::Shared {
  WakeSignal signal;
  Latest<std::vector<v1::DiskUsage::HostGrowth>> found;
};

HostGrowthSearch::HostGrowthSearch(GrowthQuery query) : shared_(std::make_shared<Shared>()) {
  // Never joined, since a hung mount would not let it end.
  const auto search = [shared = shared_, own = std::move(query)] {
    become_background_thread("host-growth");
    std::map<std::uint64_t, std::int64_t> first_sizes;
    // The longer the trouble lasts, the less there is to learn.
    for (Seconds pause = 15s;; pause = std::min<Seconds>(2 * pause, 15min)) {
      shared->found.set(std::make_shared<std::vector<v1::DiskUsage::HostGrowth>>(find_host_growth(own, first_sizes)));
      if (!shared->signal.sleep(pause)) return;
    }
  };
  try {
    std::thread(search).detach();
  } catch (const std::system_error&) {
    shared_->signal.stop();  // with no PID to spare, no directory is named
  }
}

HostGrowthSearch::~HostGrowthSearch() { shared_->signal.stop(); }

std::shared_ptr<const std::vector<v1::DiskUsage::HostGrowth>> HostGrowthSearch::found() const {
  return shared_->found.get();
}

}  // namespace headroom
