#include "storage/host_growth.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <thread>

#include "base/clock.h"
#include "base/file.h"
#include "base/latest.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/host_writers.h"
#include "storage/usage/slow_walk.h"
#include "storage/worker.h"

namespace headroom {
namespace {

constexpr std::int64_t kWorkPerLook = 400'000;  // each about one statx
constexpr std::size_t kMostDirectories = 4096;
constexpr std::size_t kMostFollowedFiles = 256;
constexpr std::size_t kDeepestNamed = 4;
constexpr Seconds kShortestPause = 5s;

std::uint64_t device_of(const std::string& directory) {
  return status_of_target(AT_FDCWD, (directory + "/.").c_str()).value_or(FileStatus()).device;
}

std::string mount_point_of(const GrowthQuery& query) {
  std::string path = query.local_path;
  while (path.size() > query.root_prefix.size() && device_of(path.substr(0, path.rfind('/'))) == device_of(path))
    path.resize(path.rfind('/'));
  return path;
}

std::vector<std::pair<std::string, DiskAmount>> largest_of(const std::map<std::string, DiskAmount>& grown) {
  constexpr std::size_t kMostListed = 4;
  std::vector<std::pair<std::string, DiskAmount>> rest(grown.begin(), grown.end());
  std::vector<std::pair<std::string, DiskAmount>> largest;
  for (const auto measure : {&DiskAmount::bytes, &DiskAmount::inodes}) {
    std::ranges::stable_sort(rest, {}, [&](const auto& each) { return each.second.*measure; });
    for (std::size_t i = 0; i < kMostListed && !rest.empty(); ++i, rest.pop_back()) {
      if (rest.back().second.bytes < kMiB && rest.back().second.inodes < 100) break;
      largest.push_back(rest.back());
    }
  }
  return largest;
}

std::int64_t available_bytes(const std::string& path) {
  struct statvfs figures {};
  return ::statvfs(path.c_str(), &figures) == 0 ? static_cast<std::int64_t>(figures.f_bavail * figures.f_frsize) : 0;
}

class GrowthWalk {
 public:
  GrowthWalk(const GrowthQuery& query, std::map<std::uint64_t, std::int64_t>& first_sizes)
      : query_(query), first_sizes_(first_sizes), passed_over_(query.passed_over) {}

  // Growth in a pod's volume is put down to the volume as a whole. No directory is walked twice.
  void walk(const std::string& start, bool is_volume) {
    if (device_of(start) != device_of(query_.local_path) || std::ranges::count(passed_over_, start) > 0) return;
    const auto visit = [&](const SlowWalk& walk, const char* name, const FileStatus& status) {
      if (S_ISDIR(status.mode) &&
          std::ranges::count(passed_over_, fmt::format("{}{}/{}", start, walk.place(kDeepestNamed * 2), name)) > 0)
        return false;
      const auto more = growth_of(status);
      if (!more) return true;
      const std::string place = (start + walk.place(is_volume ? 0 : kDeepestNamed)).substr(query_.root_prefix.size());
      auto levels = split(place, '/');
      if (!is_volume) levels.resize(std::min(levels.size(), kDeepestNamed + 1));
      const std::string directory = join({levels.begin(), levels.end()}, "/");
      if (grown.size() < kMostDirectories || more->bytes >= 64 * kMiB || grown.contains(directory))
        grown[directory] += *more;
      return true;
    };
    // One large volume must not use up the work of all.
    const std::int64_t work = std::max<std::int64_t>((kWorkPerLook - ledger_.work) / (is_volume ? 4 : 1), 1000);
    static_cast<void>(SlowWalk(start + "/", ledger_, visit).run(work));
    passed_over_.push_back(start);
  }

  std::map<std::string, DiskAmount> grown;

 private:
  std::optional<DiskAmount> growth_of(const FileStatus& status) {
    const auto since_ns = static_cast<std::int64_t>(unix_seconds(query_.since) * 1e9);
    if (status.birth_ns >= since_ns) return DiskAmount{status.bytes, 1};
    if (status.ctime_ns < since_ns || status.bytes < kMiB ||
        (first_sizes_.size() >= kMostFollowedFiles && !first_sizes_.contains(status.inode)))
      return std::nullopt;
    const std::int64_t more = status.bytes - first_sizes_.emplace(status.inode, status.bytes).first->second;
    return more >= 0 ? std::optional(DiskAmount{more, 0}) : std::nullopt;
  }

  const GrowthQuery& query_;
  std::map<std::uint64_t, std::int64_t>& first_sizes_;
  std::vector<std::string> passed_over_;
  UsageLedger ledger_;
};

}  // namespace

HostGrowthFinder::HostGrowthFinder(GrowthQuery query)
    : query_(std::move(query)),
      writers_(std::make_unique<HostWriters>()),
      first_available_(available_bytes(query_.local_path)) {}

HostGrowthFinder::~HostGrowthFinder() = default;

std::int64_t HostGrowthFinder::bytes_lost() const { return first_available_ - available_bytes(query_.local_path); }

std::vector<v1::DiskUsage::HostGrowth> HostGrowthFinder::look() {
  constexpr std::int64_t kNoteworthyBytes = 16 * kMiB;
  writers_->look(query_);
  GrowthWalk walk(query_, first_sizes_);
  for (const std::string& volume : writers_->volumes()) walk.walk(query_.root_prefix + volume, true);
  // Where things usually pile up comes first, in case the work runs out.
  for (const char* part : {"/var/crash", "/var/log", "/var/tmp", "/tmp", "/var", "/home", "/root", "/opt", "/srv"}) {
    if (!S_ISLNK(status_of_entry(AT_FDCWD, (query_.root_prefix + part).c_str()).value_or(FileStatus()).mode))
      walk.walk(query_.root_prefix + part, false);
  }
  walk.walk(mount_point_of(query_), false);
  if (!first_growth_) {
    first_growth_.emplace();
    for (const auto& [directory, amount] : walk.grown) (*first_growth_)[directory] = amount.bytes;
  }
  const std::int64_t lost = bytes_lost();
  std::vector<v1::DiskUsage::HostGrowth> found;
  for (const auto& [directory, amount] : largest_of(walk.grown)) {
    const std::int64_t recent = amount.bytes - (first_growth_->contains(directory) ? first_growth_->at(directory) : 0);
    v1::DiskUsage::HostGrowth& each = found.emplace_back();
    each.set_device(query_.device);
    each.set_path(shorten(printable(directory.empty() ? "/" : directory), 256));
    each.set_bytes(amount.bytes);
    each.set_inodes(amount.inodes);
    each.set_pod(writers_->writer_of(directory, recent >= kNoteworthyBytes ? recent : amount.bytes));
    if (lost >= kNoteworthyBytes && recent > 0)
      each.set_share(std::min(static_cast<double>(recent) / static_cast<double>(lost), 1.0));
  }
  return found;
}

struct HostGrowthSearch::Shared {
  WakeSignal signal;
  Latest<std::vector<v1::DiskUsage::HostGrowth>> found;
};

HostGrowthSearch::HostGrowthSearch(GrowthQuery query) : shared_(std::make_shared<Shared>()) {
  // Never joined, since a hung mount would not let it end.
  const auto search = [shared = shared_, own = std::move(query)] {
    become_background_thread("host-growth");
    HostGrowthFinder finder(own);
    // The longer the trouble lasts, the less there is to learn, unless much more has gone meanwhile.
    for (Seconds pause = kShortestPause;; pause = std::min<Seconds>(2 * pause, 15min)) {
      shared->found.set(std::make_shared<std::vector<v1::DiskUsage::HostGrowth>>(finder.look()));
      const std::int64_t worth_a_look = std::max<std::int64_t>(finder.bytes_lost(), 0) * 5 / 4 + 128 * kMiB;
      for (Seconds slept{}; slept < pause && (slept < 15s || finder.bytes_lost() < worth_a_look);
           slept += kShortestPause) {
        if (!shared->signal.sleep(kShortestPause)) return;
      }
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
