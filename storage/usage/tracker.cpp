// The policy: which root gets which work in a step. docs/disk-tracking.md explains it.
#include "storage/usage/tracker.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <deque>
#include <limits>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "storage/usage/amount.h"
#include "storage/usage/budget.h"
#include "storage/usage/file_status.h"
#include "storage/usage/open_files.h"
#include "storage/usage/tree.h"

namespace headroom {
namespace {

using TreeJob = UsageTree::Job;

// All in units of work, each about one statx.
constexpr std::int64_t kFirstScanWorkPerStep = 150'000;
constexpr std::int64_t kSearchWorkPerStep = 50'000;
constexpr std::int64_t kMinTurnWork = 64;
constexpr std::int64_t kMaxTurnWork = 10'000;
constexpr std::int64_t kMaxTurnOverrunWork = 500;
constexpr double kOverrunWorkPerSecond = 500;

constexpr std::int64_t kSmallRootEntries = 1000;
constexpr double kSweepSeconds = 15;
constexpr double kCheckSeconds = 8;       // for a look at every directory's time
constexpr double kStaySharpSeconds = 10;  // after statfs last moved
constexpr std::size_t kIdleDeletedFilesPerStep = 8;

// A root waits in a lane for its turn at one kind of work. Short turns keep a huge root from starving the small ones.
enum LaneId : std::size_t { kFirstScan, kRescan, kCheck, kSearchWalk, kSmallSweep, kLargeSweep, kLaneCount };

TreeJob job_of_lane(LaneId lane) {
  return lane == kRescan ? TreeJob::kRescan : lane == kCheck ? TreeJob::kCheck : TreeJob::kWalk;
}

std::optional<DiskAmount> read_used_amount(const std::string& path) {
  struct statvfs status {};
  if (::statvfs(path.c_str(), &status) != 0) return std::nullopt;
  constexpr std::uint64_t kMask = (std::uint64_t{1} << 60) - 1;  // only differences matter, and must not overflow
  return DiskAmount{.bytes = static_cast<std::int64_t>((status.f_blocks - status.f_bfree) * status.f_frsize & kMask),
                    .inodes = static_cast<std::int64_t>((status.f_files - status.f_ffree) & kMask)};
}

std::vector<std::string_view> split_open_path(std::string_view path) {
  std::vector<std::string_view> names;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    if (name == "..") return {};
    if (!name.empty()) names.push_back(name);
    path.remove_prefix(std::min(path.size(), name.size() + 1));
  }
  return names;
}

}  // namespace

struct TrackedRoot {
  std::unique_ptr<UsageTree> tree;
  std::bitset<kLaneCount> waiting;
  bool has_hot_entries = false;
  bool wanted = true;
  double walked_at_seconds = 0;
  double rest_until_seconds = std::numeric_limits<double>::lowest();
};

class UsageTracker::State {
 public:
  explicit State(Options options)
      : options_(std::move(options)),
        open_files_(
            options_.proc_path,
            {.has_layer = [this](const std::string& owner) { return has_layer(owner); },
             .on_file = [this](const std::string& owner, const OpenFile& file) { adopt_open_file(owner, file); }},
            ledger_) {}

  void set_roots(const std::vector<UsageRoot>& roots);
  bool step(double now_seconds);
  DiskAmount take_movement() { return std::exchange(ledger_.movement, {}); }
  TrackedUsage usage() const;

 private:
  void refill(double seconds);
  void read_filesystem();
  void follow_known_changes();
  void search_hot_entries();
  void search_open_files();
  void search_directories();
  void search_all_files();
  void sweep();

  void refresh_hot_entries(std::int64_t work);
  void rescan_stale_directories();
  void start_everywhere(LaneId lane);
  void continue_pass(SearchPacer& pacer, LaneId lane);
  void settle_found();

  void enqueue(TrackedRoot& root, LaneId lane);
  void after_work(TrackedRoot& root);
  std::int64_t run_lane(LaneId lane, std::int64_t work);
  std::int64_t take_turn(TrackedRoot& root, LaneId lane, std::int64_t work);
  void restart(TrackedRoot& root, UsageRoot description, bool slow = false);

  bool has_layer(const std::string& owner) const;
  void adopt_open_file(const std::string& owner, const OpenFile& file);

  bool stopping() const { return options_.stop != nullptr && options_.stop->load(std::memory_order_relaxed); }
  std::array<SearchPacer*, 4> pacers() { return {&hot_pacer_, &open_pacer_, &check_pacer_, &walk_pacer_}; }

  Options options_;
  UsageLedger ledger_;
  OpenFileSearch open_files_;

  std::unordered_map<std::string, TrackedRoot> roots_;  // by path
  std::vector<TrackedRoot*> ordered_;
  std::unordered_map<std::string, std::vector<TrackedRoot*>> by_owner_;
  std::vector<TrackedRoot*> with_hot_entries_;
  std::array<std::deque<TrackedRoot*>, kLaneCount> lanes_;

  WorkBucket hot_bucket_;
  WorkBucket rescan_bucket_;
  WorkBucket small_sweep_bucket_;
  WorkBucket large_sweep_bucket_;
  SearchPacer hot_pacer_;
  SearchPacer open_pacer_;
  SearchPacer check_pacer_;
  SearchPacer walk_pacer_;

  bool started_ = false;
  bool open_search_wanted_ = false;
  std::optional<DiskAmount> used_;
};

void UsageTracker::State::set_roots(const std::vector<UsageRoot>& roots) {
  const std::vector<TrackedRoot*> before = std::exchange(ordered_, {});
  by_owner_.clear();
  for (TrackedRoot* root : before) root->wanted = false;
  for (const UsageRoot& description : roots) {
    const auto [entry, added] = roots_.try_emplace(description.path);
    TrackedRoot& root = entry->second;
    if (!added && root.wanted) continue;  // named twice
    root.wanted = true;
    if (added || root.tree->root().shape != description.shape) {
      restart(root, description);
    } else {
      root.tree->set_owner(description.owner, description.is_layer);
    }
    ordered_.push_back(&root);
    by_owner_[description.owner].push_back(&root);
  }
  if (ordered_ == before) return;
  const auto unwanted = [](const TrackedRoot* root) { return !root->wanted; };
  for (auto& lane : lanes_) std::erase_if(lane, unwanted);
  std::erase_if(with_hot_entries_, unwanted);
  std::erase_if(roots_, [](const auto& entry) { return !entry.second.wanted; });
  ledger_.changed = true;
}

void UsageTracker::State::restart(TrackedRoot& root, UsageRoot description, bool slow) {
  root.tree = std::make_unique<UsageTree>(std::move(description), ledger_, slow);
  root.tree->start(TreeJob::kWalk);
  enqueue(root, kFirstScan);
  ledger_.changed = true;
}

bool UsageTracker::State::step(double now_seconds) {
  refill(std::exchange(started_, true) ? std::max(0.0, now_seconds - ledger_.now_seconds) : 0);
  ledger_.now_seconds = now_seconds;
  read_filesystem();
  follow_known_changes();
  run_lane(kFirstScan, kFirstScanWorkPerStep);
  // From the cheapest search to the dearest; each runs only for drift that those before it left.
  for (const auto stage : {&State::search_hot_entries, &State::search_open_files, &State::search_directories,
                           &State::search_all_files, &State::sweep}) {
    if (stopping()) break;
    (this->*stage)();
    rescan_stale_directories();
    settle_found();
  }
  return std::exchange(ledger_.changed, false);
}

// The fixed parts suit a node of many small roots. The rest grows with the trees, as the cost of walking them does.
void UsageTracker::State::refill(double seconds) {
  const auto entries = static_cast<double>(ledger_.entries);
  hot_bucket_.refill(seconds, 60 + entries / 25'000, 400);
  rescan_bucket_.refill(seconds, 200 + entries / 1000, 50'000);
  small_sweep_bucket_.refill(seconds, 120, 1000);
  large_sweep_bucket_.refill(seconds, 100 + entries / 5000, 1000 + entries / 1000);
  hot_pacer_.advance(seconds, {.routine_work_per_second = 10, .extra_work_per_second = 60, .burst_passes = 4});
  open_pacer_.advance(seconds, {.routine_work_per_second = 70, .extra_work_per_second = 150, .burst_passes = 4});
  const double checks_per_second = 30 + static_cast<double>(ledger_.directories) / kCheckSeconds;
  check_pacer_.advance(seconds,
                       {.routine_work_per_second = checks_per_second, .extra_work_per_second = 60, .burst_passes = 3});
  walk_pacer_.expect_work(ledger_.entries + 8 * (ledger_.directories + std::ssize(ordered_)));
  walk_pacer_.advance(
      seconds, {.routine_work_per_second = 10, .extra_work_per_second = 50 + entries / 2000, .burst_passes = 1.5});
}

void UsageTracker::State::read_filesystem() {
  const auto used = read_used_amount(options_.filesystem_path);
  if (!used || used == used_) return;
  for (SearchPacer* pacer : pacers()) pacer->add_drift(*used - used_.value_or(*used));
  used_ = used;
  ledger_.written_at_seconds = ledger_.now_seconds;
}

void UsageTracker::State::follow_known_changes() {
  if (ledger_.now_seconds < ledger_.written_at_seconds + kStaySharpSeconds) {
    if (!open_files_.refresh_deleted(kIdleDeletedFilesPerStep)) open_search_wanted_ = true;
    const std::int64_t work_before = ledger_.work;
    refresh_hot_entries(hot_bucket_.available());
    hot_bucket_.spend(ledger_.work - work_before);
  }
  rescan_stale_directories();
  // These changes are fresh, so they count in full: a file that left its directory while statfs stood still makes
  // drift, and the search for it finds who holds the file open.
  const DiskAmount found = std::exchange(ledger_.found, {});
  for (SearchPacer* pacer : pacers()) pacer->add_drift(DiskAmount{} - found);
}

void UsageTracker::State::search_hot_entries() {
  if (!hot_pacer_.due()) return;
  const std::int64_t work_before = ledger_.work;
  hot_pacer_.begin();
  if (!open_files_.refresh_deleted(std::numeric_limits<std::size_t>::max())) open_search_wanted_ = true;
  refresh_hot_entries(kSearchWorkPerStep);
  hot_pacer_.spend(ledger_.work - work_before);
  hot_pacer_.finish();
}

void UsageTracker::State::search_open_files() {
  if (!options_.list_processes) return;
  const std::int64_t work_before = ledger_.work;
  if (!open_pacer_.running()) {
    // Deleting an open file changes nothing in statfs, so this search also runs without drift.
    const bool due = !open_files_.searched() || open_pacer_.due() ||
                     (open_search_wanted_ && open_pacer_.affordable()) || open_pacer_.routine_due(kSweepSeconds);
    const auto filesystem = due ? status_of_target(AT_FDCWD, options_.filesystem_path.c_str()) : std::nullopt;
    if (!filesystem) return;
    open_search_wanted_ = false;
    open_pacer_.begin();
    open_files_.start(options_.list_processes(), filesystem->device);
  }
  const bool ended = open_files_.run(kSearchWorkPerStep);
  open_pacer_.spend(ledger_.work - work_before);
  if (ended) open_pacer_.finish();
}

void UsageTracker::State::search_directories() {
  if (check_pacer_.due()) {
    check_pacer_.begin();
    start_everywhere(kCheck);
  }
  continue_pass(check_pacer_, kCheck);
}

void UsageTracker::State::search_all_files() {
  // A walk is for drift that the directories have failed to explain, and that is large for the size of the trees.
  constexpr std::int64_t kWorthwhileBytesPerEntry = 256;
  const std::int64_t worthwhile_bytes = kWorthwhileBytesPerEntry * (ledger_.entries - kSmallRootEntries);
  const std::int64_t drift_bytes = walk_pacer_.drift().bytes;
  const std::int64_t left_bytes = std::min(std::abs(drift_bytes), std::abs(drift_bytes - check_pacer_.drift().bytes));
  const bool others_done =
      !check_pacer_.running() && !open_pacer_.running() && lanes_[kRescan].empty() && lanes_[kFirstScan].empty();
  if (others_done && left_bytes >= worthwhile_bytes && walk_pacer_.due()) {
    walk_pacer_.begin();
    start_everywhere(kSearchWalk);
  }
  continue_pass(walk_pacer_, kSearchWalk);
}

void UsageTracker::State::sweep() {
  small_sweep_bucket_.spend(run_lane(kSmallSweep, small_sweep_bucket_.available()));
  large_sweep_bucket_.spend(run_lane(kLargeSweep, large_sweep_bucket_.available()));
}

void UsageTracker::State::refresh_hot_entries(std::int64_t work) {
  struct Candidate {
    double urgency;
    TrackedRoot* root;
    std::uint64_t inode;
  };
  std::vector<Candidate> candidates;
  candidates.reserve(static_cast<std::size_t>(ledger_.hot_entries));
  std::erase_if(with_hot_entries_, [&](TrackedRoot* root) {
    root->tree->drop_expired_hot_entries();
    for (const HotEntry& entry : root->tree->hot_entries()) {
      const double urgency = entry.urgency(ledger_.now_seconds);
      if (urgency > 0) candidates.push_back({urgency, root, entry.inode});
    }
    root->has_hot_entries = !root->tree->hot_entries().empty();
    return !root->has_hot_entries;
  });

  const std::int64_t work_limit = ledger_.work + work;
  std::ranges::make_heap(candidates, {}, &Candidate::urgency);
  for (; !candidates.empty() && ledger_.work < work_limit && !stopping(); candidates.pop_back()) {
    std::ranges::pop_heap(candidates, {}, &Candidate::urgency);
    candidates.back().root->tree->refresh_hot_entry(candidates.back().inode);
    after_work(*candidates.back().root);
  }
}

void UsageTracker::State::rescan_stale_directories() {
  rescan_bucket_.spend(run_lane(kRescan, rescan_bucket_.available()));
}

void UsageTracker::State::start_everywhere(LaneId lane) {
  for (TrackedRoot* root : ordered_) {
    if (!root->tree->walked() || (lane == kCheck && root->tree->slow())) continue;
    root->tree->start(job_of_lane(lane));
    enqueue(*root, lane);
  }
}

void UsageTracker::State::continue_pass(SearchPacer& pacer, LaneId lane) {
  if (!pacer.running()) return;
  const std::int64_t work = run_lane(lane, kSearchWorkPerStep);
  pacer.spend(work);
  if (work >= kSearchWorkPerStep) return;
  // Only resting roots are left, and the next pass need not wait for them.
  rescan_stale_directories();
  settle_found();
  pacer.finish();
}

void UsageTracker::State::settle_found() {
  const DiskAmount found = std::exchange(ledger_.found, {});
  for (SearchPacer* pacer : pacers()) pacer->explain(found);
}

void UsageTracker::State::enqueue(TrackedRoot& root, LaneId lane) {
  if (root.waiting[lane]) return;
  root.waiting[lane] = true;
  lanes_[lane].push_back(&root);
}

void UsageTracker::State::after_work(TrackedRoot& root) {
  if (root.tree->overflowed() || root.tree->shrunk()) restart(root, root.tree->root(), root.tree->overflowed());
  if (root.tree->busy(TreeJob::kRescan)) enqueue(root, kRescan);
  if (!root.tree->hot_entries().empty() && !std::exchange(root.has_hot_entries, true)) {
    with_hot_entries_.push_back(&root);
  }
}

// Gives turns to the lane's roots until the work is used up or none can use one. Returns the work to charge.
std::int64_t UsageTracker::State::run_lane(LaneId lane, std::int64_t work) {
  std::deque<TrackedRoot*>& queue = lanes_[lane];
  const bool sweeping = lane == kSmallSweep || lane == kLargeSweep;
  std::int64_t spent = 0;
  for (std::size_t skipped = 0; skipped < queue.size() && spent < work && !stopping();) {
    TrackedRoot& root = *queue.front();
    const std::int64_t turn = std::clamp((work - spent) / std::ssize(queue), kMinTurnWork, kMaxTurnWork);
    queue.pop_front();
    const bool swept_lately =
        sweeping && !root.tree->busy(TreeJob::kWalk) && ledger_.now_seconds < root.walked_at_seconds + kSweepSeconds;
    if (swept_lately || ledger_.now_seconds < root.rest_until_seconds) {
      queue.push_back(&root);
      ++skipped;
      continue;
    }
    root.waiting[lane] = false;
    if (sweeping) root.tree->start(TreeJob::kWalk);
    spent += take_turn(root, lane, turn);
    skipped = 0;
  }
  return spent;
}

std::int64_t UsageTracker::State::take_turn(TrackedRoot& root, LaneId lane, std::int64_t work) {
  const TreeJob job = job_of_lane(lane);
  const std::int64_t work_before = ledger_.work;
  root.tree->run(job, work);
  std::int64_t spent = ledger_.work - work_before;
  if (lane != kFirstScan && spent > work + kMaxTurnOverrunWork) {
    // Only a very deep tree overruns its turn. It pays by resting, so that the other roots do not pay.
    root.rest_until_seconds = ledger_.now_seconds + static_cast<double>(spent - work) / kOverrunWorkPerSecond;
    spent = work;
  }
  after_work(root);
  if (root.tree->busy(job)) {
    enqueue(root, lane);
  } else if (job == TreeJob::kWalk) {
    root.walked_at_seconds = ledger_.now_seconds;
    enqueue(root, root.tree->entries() <= kSmallRootEntries ? kSmallSweep : kLargeSweep);
  }
  return spent;
}

bool UsageTracker::State::has_layer(const std::string& owner) const {
  const auto roots = by_owner_.find(owner);
  return roots != by_owner_.end() &&
         std::ranges::any_of(roots->second, [](const TrackedRoot* root) { return root->tree->root().is_layer; });
}

void UsageTracker::State::adopt_open_file(const std::string& owner, const OpenFile& file) {
  const auto roots = by_owner_.find(owner);
  if (roots == by_owner_.end()) return;
  if (!file.in_layer && !file.deleted &&
      std::ranges::any_of(roots->second, [&](TrackedRoot* root) { return root->tree->keep_hot(file.inode); })) {
    return;
  }
  const std::vector<std::string_view> path = split_open_path(file.path);
  for (TrackedRoot* root : roots->second) {
    if (file.in_layer && !root->tree->root().is_layer) continue;
    const bool adopted = root->tree->adopt_open_file(path, file.inode, file.in_layer);
    after_work(*root);
    if (adopted && !file.in_layer) return;  // two of a pod's layers may have the same path
  }
}

TrackedUsage UsageTracker::State::usage() const {
  TrackedUsage usage;
  usage.roots.reserve(ordered_.size());
  for (const TrackedRoot* root : ordered_) usage.roots.push_back(root->tree->usage());
  open_files_.report(usage);
  return usage;
}

UsageTracker::UsageTracker(Options options) : state_(std::make_unique<State>(std::move(options))) {}

UsageTracker::~UsageTracker() = default;

void UsageTracker::set_roots(const std::vector<UsageRoot>& roots) { state_->set_roots(roots); }

bool UsageTracker::step(Uptime now) { return state_->step(now.time_since_epoch().count()); }

DiskAmount UsageTracker::take_movement() { return state_->take_movement(); }

TrackedUsage UsageTracker::usage() const { return state_->usage(); }

}  // namespace headroom
