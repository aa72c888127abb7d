#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/fd.h"
#include "storage/usage/budget.h"
#include "storage/usage/qcow2.h"
#include "storage/usage/tracker.h"

namespace headroom {
namespace {

namespace fs = std::filesystem;
constexpr std::int64_t kUsageMiB = 1 << 20;
constexpr std::int64_t kUsageGiB = 1 << 30;

void write_all(const Fd& file, const std::string& data) {
  REQUIRE(::write(file.get(), data.data(), data.size()) == std::ssize(data));
}

Fd append_to(const fs::path& path, const std::string& data) {
  fs::create_directories(path.parent_path());
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  write_all(file, data);
  return file;
}

std::string filler(std::int64_t bytes) { return std::string(static_cast<std::size_t>(bytes), 'x'); }

std::string qcow2_header(std::uint64_t virtual_bytes, char version = 3, char cluster_bits = 16) {
  std::string header = "QFI\xfb" + std::string(kQcow2HeaderBytes - 4, '\0');
  header[7] = version;
  header[23] = cluster_bits;
  for (std::size_t i = 0; i < 8; ++i) header[31 - i] = static_cast<char>(virtual_bytes >> (8 * i));
  return header;
}

DiskAmount amount_by_walking(const fs::path& root) {
  DiskAmount total;
  std::set<ino_t> seen;
  const auto count = [&](const fs::path& path) {
    struct stat status {};
    if (::lstat(path.c_str(), &status) == 0 && seen.insert(status.st_ino).second) total += {status.st_blocks * 512, 1};
  };
  count(root);
  for (const auto& entry : fs::recursive_directory_iterator(root)) count(entry.path());
  return total;
}

// A scratch directory and a tracker whose only process is this one.
struct TrackerFixture {
  static fs::path make_directory() {
    std::string path = fs::temp_directory_path() / "headroom-usage-XXXXXX";
    REQUIRE(::mkdtemp(path.data()) != nullptr);
    return path;
  }

  TrackerFixture() {
    fs::create_directory(root);
    tracker.set_roots({{.path = root, .owner = "pod"}});
  }
  ~TrackerFixture() {
    std::error_code ignored;
    fs::remove_all(base, ignored);
  }

  void run(int seconds) {
    for (int i = 0; i < seconds; ++i) tracker.step(now += 1s);
  }
  RootUsage usage(std::size_t index = 0) const { return tracker.usage().roots.at(index); }
  void check_exact() const {
    const DiskAmount expected = amount_by_walking(root);
    CHECK(usage().measured);
    CHECK(usage().bytes == expected.bytes);
    CHECK(usage().inodes == expected.inodes);
  }
  void check_settles() {
    run(35);
    check_exact();
  }

  fs::path base = make_directory();
  fs::path root = base / "root";
  Uptime now;
  std::atomic<bool> stop = false;
  std::vector<OwnedProcess> processes;
  UsageTracker tracker{
      {.filesystem_path = base, .proc_path = "/proc", .list_processes = [this] { return processes; }, .stop = &stop}};
};

TEST_CASE_FIXTURE(TrackerFixture, "the first scan counts odd entries as the kubelet does and stays in the tree") {
  append_to(base / "outside/big", filler(kUsageMiB));
  append_to(root / "a/b/file", filler(10'000));
  append_to(root / "\xff\xfe\n", "x");
  fs::create_hard_link(root / "a/b/file", root / "link");
  fs::create_hard_link(root / "a/b/file", root / "a/b/link");
  fs::create_symlink(base / "outside", root / "out");
  fs::create_symlink("loop", root / "loop");
  REQUIRE(::mkfifo((root / "fifo.qcow2").c_str(), 0600) == 0);

  CHECK_FALSE(usage().measured);
  CHECK(tracker.step(now += 1s));
  check_exact();
  check_settles();
  CHECK_FALSE(tracker.step(now += 1s));
}

TEST_CASE_FIXTURE(TrackerFixture, "a tree with too many directories to remember is counted by walking") {
  constexpr int kSlowSweepSeconds = 3600;
  for (int i = 0; i < 18'000; ++i)
    fs::create_directories(root / std::to_string(i % 3) / (std::to_string(i) + std::string(240, 'x')));
  append_to(root / "1/big", filler(kUsageMiB));
  fs::create_hard_link(root / "1/big", root / "2/link");
  fs::create_symlink(base, root / "out");
  run(5);
  check_exact();
  append_to(root / "1/big", filler(64 * kUsageMiB));
  // Other writers on this filesystem can use up the search's budget, which leaves it to the sweep.
  run(kSlowSweepSeconds);
  check_exact();
  fs::remove_all(root);
  append_to(root / "small", "x");
  run(kSlowSweepSeconds);
  check_exact();
}

TEST_CASE_FIXTURE(TrackerFixture, "a root is a tree, the files of one directory, or one file") {
  append_to(root / "0.log", filler(8192));
  append_to(root / "below/other", filler(8192));
  tracker.set_roots({{.path = root, .owner = "", .shape = UsageRoot::Shape::kFiles},
                     {.path = root / "0.log", .owner = "", .shape = UsageRoot::Shape::kFile},
                     {.path = base / "missing", .owner = ""}});
  run(1);
  CHECK(usage(0).inodes == 1);
  CHECK(usage(1).inodes == 1);
  CHECK(usage(0).bytes == usage(1).bytes);
  CHECK(usage(2).measured);
  CHECK(usage(2).inodes == 0);
}

TEST_CASE_FIXTURE(TrackerFixture, "figures follow each kind of change") {
  append_to(root / "a/b/file", filler(50'000));
  fs::create_hard_link(root / "a/b/file", root / "link");
  run(200);
  SUBCASE("an old file grows and is closed") { append_to(root / "a/b/file", filler(50'000)); }
  SUBCASE("a subtree appears") { append_to(root / "a/c/d/e", filler(50'000)); }
  SUBCASE("a subtree goes") { fs::remove_all(root / "a"); }
  SUBCASE("a subtree moves") { fs::rename(root / "a/b", root / "b"); }
  SUBCASE("the counted name of a hard link goes") { fs::remove(root / "link"); }
  SUBCASE("a directory becomes a symlink to itself elsewhere") {
    fs::rename(root / "a", base / "a");
    fs::create_symlink(base / "a", root / "a");
  }
  SUBCASE("the root goes and comes back") {
    fs::remove_all(root);
    run(35);
    CHECK(usage().measured);
    CHECK(usage().inodes == 0);
    append_to(root / "new/file", "x");
  }
  check_settles();
}

TEST_CASE_FIXTURE(TrackerFixture, "movement counts growth and shrinking alike, and no first scan") {
  append_to(root / "old", filler(kUsageMiB));
  check_settles();
  CHECK(tracker.take_movement() == DiskAmount{});
  const std::int64_t before = usage().bytes;
  append_to(root / "new", filler(kUsageMiB));
  check_settles();
  const std::int64_t growth = usage().bytes - before;
  fs::remove(root / "new");
  check_settles();
  CHECK(tracker.take_movement() == DiskAmount{2 * growth, 2});
  CHECK(tracker.take_movement() == DiskAmount{});
}

TEST_CASE_FIXTURE(TrackerFixture, "figures converge after random changes between steps") {
  std::mt19937 random(1);
  const auto random_path = [&] {
    fs::path path = root;
    for (auto levels = 1 + random() % 3; levels > 0; --levels) path /= std::to_string(random() % 3);
    return path;
  };
  for (int i = 0; i < 1000; ++i) {
    const fs::path path = random_path();
    const fs::path other = random_path();
    std::error_code ignored;
    switch (random() % 8) {
      case 0:
        fs::remove_all(path, ignored);
        break;
      case 1:
        fs::rename(path, other, ignored);
        break;
      case 2:
        fs::create_hard_link(path / "file", other / "link", ignored);
        break;
      case 3:
        run(1);
        break;
      default:
        append_to(path / "file", filler(5000));
    }
    if (i % 200 == 199) check_settles();
  }
}

TEST_CASE_FIXTURE(TrackerFixture, "a directory too large for one turn is counted across steps") {
  for (int i = 0; i < 1500; ++i) append_to(root / std::to_string(i), "");
  const Fd file = append_to(root / "growing", "x");
  for (int i = 0; i < 60; ++i) {
    write_all(file, filler(4096));
    run(1);
  }
  run(35);
  check_settles();
}

TEST_CASE_FIXTURE(TrackerFixture, "the growth of an open file shows in the next step") {
  const Fd file = append_to(root / "a/b/file", "x");
  processes = {{"pod", ::getpid()}};
  run(300);
  write_all(file, filler(kUsageMiB));
  run(1);
  CHECK(usage().bytes >= kUsageMiB);
}

TEST_CASE_FIXTURE(TrackerFixture, "space allocated past a file's end is unwritten until the writer gets there") {
  const Fd named = append_to(root / "named", filler(kUsageMiB));
  const Fd hidden = append_to(root / "hidden", filler(kUsageMiB));
  fs::remove(root / "hidden");
  for (const Fd* file : {&named, &hidden})
    REQUIRE(::fallocate(file->get(), FALLOC_FL_KEEP_SIZE, 0, 16 * kUsageMiB) == 0);
  processes = {{"pod", ::getpid()}};
  run(2);
  for (int written = 2; written < 15; ++written) {
    for (const Fd* file : {&named, &hidden}) write_all(*file, filler(kUsageMiB));
    run(1);
    CHECK(usage().bytes >= 16 * kUsageMiB);
    CHECK(usage().unwritten_bytes / kUsageMiB == 16 - written);
    CHECK(tracker.usage().deleted.at(0).unwritten_bytes / kUsageMiB == 16 - written);
  }
}

TEST_CASE_FIXTURE(TrackerFixture, "a deleted file is charged once to its holder, until the last descriptor closes") {
  processes = {{"pod", ::getpid()}};
  CHECK_FALSE(tracker.usage().deleted_known);
  run(1);
  // The test runner may hold deleted files of its own.
  const auto deleted = [&] { return tracker.usage().deleted.empty() ? DeletedUsage{} : tracker.usage().deleted[0]; };
  const std::int64_t inodes_before = deleted().inodes;

  Fd file = append_to(root / "hidden", filler(4 * kUsageMiB));
  Fd copy(::dup(file.get()));
  const Fd decoy = append_to(root / "decoy (deleted)", "x");
  run(2);
  fs::remove(root / "hidden");
  check_settles();
  CHECK(tracker.usage().deleted_known);
  CHECK(deleted().owner == "pod");
  CHECK(deleted().inodes == inodes_before + 1);
  CHECK(deleted().largest_pid == ::getpid());
  CHECK(deleted().largest_path.ends_with("/root/hidden"));

  write_all(file, filler(kUsageMiB));
  run(1);
  CHECK(deleted().bytes >= 5 * kUsageMiB);
  file = Fd();
  run(35);
  CHECK(deleted().inodes == inodes_before + 1);
  copy = Fd();
  run(35);
  CHECK(deleted().inodes == inodes_before);
}

TEST_CASE_FIXTURE(TrackerFixture, "10,000 levels are measured, and no descriptor is kept") {
  constexpr int kLevels = 10'000;
  {
    Fd at(::open(root.c_str(), O_PATH));
    for (int i = 0; i < kLevels && ::mkdirat(at.get(), "d", 0700) == 0; ++i) at = Fd(::openat(at.get(), "d", O_PATH));
  }
  const auto descriptors = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  const auto descriptors_before = descriptors();
  run(5);
  CHECK(usage().inodes == kLevels + 1);
  CHECK(descriptors() == descriptors_before);

  // From the top, because remove_all needs a descriptor for each level.
  fs::rename(root / "d", base / "d");
  while (::rename((base / "d/d").c_str(), (base / "next").c_str()) == 0) fs::rename(base / "next", base / "d");
  run(200);
  check_exact();
}

TEST_CASE_FIXTURE(TrackerFixture, "a stop request leaves the work for later") {
  stop = true;
  run(1);
  CHECK_FALSE(usage().measured);
  stop = false;
  run(1);
  check_exact();
}

TEST_CASE_FIXTURE(TrackerFixture, "a root that stays keeps its figures") {
  run(1);
  tracker.set_roots({{.path = base / "other", .owner = ""}, {.path = root, .owner = "another pod"}});
  CHECK_FALSE(usage(0).measured);
  CHECK(usage(1).measured);
}

TEST_CASE_FIXTURE(TrackerFixture, "an unreadable root is not measured") {
  if (::geteuid() == 0) return;  // root reads anything
  fs::permissions(root, fs::perms::none);
  run(1);
  CHECK_FALSE(usage().measured);
  fs::permissions(root, fs::perms::owner_all);
  check_settles();
}

TEST_CASE_FIXTURE(TrackerFixture, "qcow2 and sparse files promise their virtual size") {
  const Fd image = append_to(root / "disk-data/disk.qcow2", qcow2_header(10 * kUsageGiB));
  append_to(root / "false.qcow2", qcow2_header(10 * kUsageGiB, 9));
  append_to(root / "raw", "");
  fs::resize_file(root / "raw", kUsageGiB);
  run(1);
  REQUIRE(usage().sparse_files.size() == 2);
  const SparseFile first = usage().sparse_files[0];
  CHECK(first.path == "disk-data/disk.qcow2");
  CHECK(first.qcow2);
  CHECK(first.virtual_bytes == 10 * kUsageGiB);
  CHECK(usage().promised_bytes == 11 * kUsageGiB - first.actual_bytes - usage().sparse_files[1].actual_bytes);

  write_all(image, filler(kUsageMiB));
  run(35);
  CHECK(usage().promised_bytes <= 11 * kUsageGiB - kUsageMiB);
  fs::remove_all(root / "disk-data");
  fs::remove(root / "raw");
  run(35);
  CHECK(usage().promised_bytes == 0);
  CHECK(usage().sparse_files.empty());
}

TEST_CASE_FIXTURE(TrackerFixture, "forged virtual sizes saturate the sum") {
  for (int i = 0; i < 20; ++i) append_to(root / (std::to_string(i) + ".qcow2"), qcow2_header(1ULL << 61, 3, 21));
  run(1);
  CHECK(usage().promised_bytes == INT64_MAX);
  CHECK(usage().sparse_files.size() == 8);
}

TEST_CASE("a qcow2 header is range-checked") {
  struct Row {
    const char* name;
    std::string header;
    std::int64_t expected;  // 0 for none
  };
  const Row rows[] = {
      {"version 3", qcow2_header(kUsageGiB), kUsageGiB},
      {"version 2", qcow2_header(kUsageGiB, 2), kUsageGiB},
      {"version 1", qcow2_header(kUsageGiB, 1), 0},
      {"cut short", qcow2_header(kUsageGiB).substr(0, 40), 0},
      {"no magic", filler(100), 0},
      {"clusters too small", qcow2_header(kUsageGiB, 3, 8), 0},
      {"clusters too large", qcow2_header(kUsageGiB, 3, 22), 0},
      {"more than its clusters can address", qcow2_header(129 * kUsageGiB, 3, 9), 0},
      {"negative as a signed size", qcow2_header(~0ULL), 0},
  };
  for (const Row& row : rows) {
    SUBCASE(row.name) { CHECK(parse_qcow2_virtual_bytes(row.header).value_or(0) == row.expected); }
  }
}

TEST_CASE("searches back off under steady untracked writes, but answer a larger change at once") {
  SearchPacer pacer;
  const auto second = [&](std::int64_t drift_bytes) {
    pacer.advance(1, {.routine_work_per_second = 100, .extra_work_per_second = 100, .burst_passes = 3});
    pacer.add_drift({.bytes = drift_bytes});
    if (!pacer.due()) return 0;
    pacer.begin();
    pacer.spend(6000);
    pacer.finish();
    return 1;
  };
  int passes = 0;
  for (int i = 0; i < 655; ++i) passes += second(kUsageMiB);
  CHECK(passes == 11);
  CHECK(second(20 * kUsageMiB) == 1);
}

}  // namespace
}  // namespace headroom
