// Measures the usage tracker against its targets: `disk_bench DIR [FILES]`. Exits with 1 if one is missed.
// Steps follow each other without a pause, and each stands for one second, so delays are counted in steps.
#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/fd.h"
#include "storage/usage/tracker.h"

namespace headroom {
namespace {

namespace fs = std::filesystem;

constexpr long kManyFiles = 50;  // in a directory
constexpr long kFewFiles = 7;    // as in a source tree
constexpr long kDirectoriesPerGroup = 100;
constexpr int kPhaseSeconds = 300;
constexpr std::size_t kWriteBytes = 256 << 10;

void require(bool ok, const std::string& what) {
  if (!ok) throw std::runtime_error("cannot " + what);
}

void append(const Fd& file, std::size_t bytes) {
  static const std::string kData(kWriteBytes, 'x');
  require(::write(file.get(), kData.data(), bytes) == static_cast<ssize_t>(bytes), "write a file");
}

Fd append(const fs::path& path, std::size_t bytes) {
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  require(static_cast<bool>(file), "open " + path.string());
  if (bytes > 0) append(file, bytes);
  return file;
}

double cpu_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(::sysconf(_SC_PAGESIZE)) / 1e6;
}

struct DuResult {
  std::int64_t value = 0;
  double cpu_seconds = 0;
};

DuResult run_du(const char* option, const fs::path& path) {
  std::array<int, 2> ends{};
  require(::pipe2(ends.data(), O_CLOEXEC) == 0, "make a pipe");
  const Fd output(ends[0]);
  const pid_t child = ::fork();
  if (child == 0) {
    ::dup2(ends[1], STDOUT_FILENO);
    ::execlp("du", "du", "-s", option, path.c_str(), nullptr);
    ::_exit(127);
  }
  ::close(ends[1]);
  int status = 0;
  rusage usage{};
  std::array<char, 32> text{};
  require(child > 0 && ::wait4(child, &status, 0, &usage) == child && status == 0 &&
              ::read(output.get(), text.data(), text.size() - 1) > 0,
          "run du");
  return {std::strtoll(text.data(), nullptr, 10),
          static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
              static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6};
}

class Report {
 public:
  static void figure(const char* name, double value, const char* unit) {
    std::printf("%-58s %9.3f %s\n", name, value, unit);
  }
  void at_most(const char* name, double value, double target, const char* unit) {
    std::printf("%-58s %9.3f %-6s target <= %-5g %s\n", name, value, unit, target, value <= target ? "ok" : "MISSED");
    all_met_ &= value <= target;
  }
  bool all_met() const { return all_met_; }

 private:
  bool all_met_ = true;
};

// Steps a tracker and counts the CPU time of the steps alone.
class Driver {
 public:
  Driver(const fs::path& base, const std::vector<UsageRoot>& roots, const std::vector<OwnedProcess>& processes)
      : tracker_({.filesystem_path = base, .proc_path = "/proc", .list_processes = [processes] { return processes; }}) {
    tracker_.set_roots(roots);
  }

  void step() {
    const double before = cpu_seconds();
    tracker_.step(Uptime(Seconds(++seconds_)));
    cpu_seconds_ += cpu_seconds() - before;
  }

  // Returns how many steps it took, or `limit` + 1.
  int step_until(
      const std::function<bool()>& done, int limit, const std::function<void()>& each_second = [] {}) {
    int steps = 1;
    for (; steps <= limit; ++steps) {
      each_second();
      step();
      if (done()) break;
    }
    return steps;
  }

  double cpu_per_second(const std::function<void()>& each_second) {
    const double before = cpu_seconds_;
    step_until([] { return false; }, kPhaseSeconds, each_second);
    return (cpu_seconds_ - before) / kPhaseSeconds;
  }

  int first_scan() {
    return step_until([this] { return std::ranges::all_of(tracker_.usage().roots, &RootUsage::measured); }, 1000);
  }

  RootUsage root(std::size_t index = 0) const { return tracker_.usage().roots.at(index); }
  double total_cpu_seconds() const { return cpu_seconds_; }

 private:
  UsageTracker tracker_;
  double seconds_ = 0;
  double cpu_seconds_ = 0;
};

// A program that is not tracked, and whose writes vary.
void write_untracked(const fs::path& base, std::mt19937& random) {
  append(base / "untracked.log", random() % kWriteBytes);
  const fs::path scratch = base / ("untracked-" + std::to_string(random() % 8));
  if (!fs::remove(scratch)) append(scratch, 4096);
}

void measure_large_tree(const fs::path& base, long directories, long files_each, Report& report) {
  const fs::path root = base / ("tree-" + std::to_string(files_each));
  const auto directory = [&](long index) {
    return root / std::to_string(index / kDirectoriesPerGroup) / std::to_string(index % kDirectoriesPerGroup);
  };
  std::printf("%ld files in %ld directories\n", directories * files_each, directories);
  for (long d = 0; d < directories; ++d) {
    fs::create_directories(directory(d));
    for (long f = 0; f < files_each; ++f) append(directory(d) / ("file-" + std::to_string(f)), f == 0 ? 1 : 0);
  }
  ::syncfs(Fd(::open(base.c_str(), O_RDONLY | O_CLOEXEC)).get());
  std::array<double, 3> du_runs{};
  for (double& seconds : du_runs) seconds = run_du("-B1", root).cpu_seconds;
  std::ranges::sort(du_runs);
  const double du_per_second = du_runs[1] / 60;
  Report::figure("du -s, CPU (median of 3)", du_runs[1], "s");

  ::malloc_trim(0);
  const double megabytes_before = resident_megabytes();
  Driver driver(base, {{.path = root, .owner = "pod"}}, {{"pod", ::getpid()}});
  Report::figure("first scan", driver.first_scan(), "steps");
  Report::figure("first scan, CPU", driver.total_cpu_seconds(), "s");

  std::mt19937 random(1);
  const auto any_directory = [&] { return directory(static_cast<long>(random()) % directories); };
  long created = 0;
  const auto create_file = [&] { append(any_directory() / ("new-" + std::to_string(created++)), 4096); };
  const Fd writer = append(any_directory() / "file-1", 0);
  const auto share_of_du = [&](const char* name, const std::function<void()>& each_second) {
    const double share = driver.cpu_per_second(each_second) / du_per_second;
    // Looking at the directories costs the same however few files they hold, and du does not.
    files_each >= kManyFiles ? report.at_most(name, share, 0.2, "of du") : Report::figure(name, share, "of du");
  };
  share_of_du("CPU, one open file grows", [&] { append(writer, kWriteBytes); });
  share_of_du("CPU, and a new file each second in any directory", [&] {
    append(writer, kWriteBytes);
    create_file();
  });
  share_of_du("CPU, one open file grows and an untracked program writes", [&] {
    append(writer, kWriteBytes);
    write_untracked(base, random);
  });

  const auto equals = [&](std::int64_t bytes, std::int64_t inodes) {
    return [&driver, bytes, inodes] { return driver.root().bytes == bytes && driver.root().inodes == inodes; };
  };
  int open_delay = 0;
  int new_delay = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const RootUsage before = driver.root();
    const Fd file = append(any_directory() / "file-2", kWriteBytes);
    const auto grew = [&] { return driver.root().bytes >= before.bytes + static_cast<std::int64_t>(kWriteBytes); };
    open_delay = std::max(open_delay, driver.step_until(grew, 60));
    create_file();
    new_delay = std::max(new_delay, driver.step_until([&] { return driver.root().inodes > before.inodes; }, 60));
  }
  report.at_most("growth of a newly opened file seen after (worst of 20)", open_delay, 2, "s");
  report.at_most("a new file seen after (worst of 20)", new_delay, 10, "s");

  ::syncfs(writer.get());
  const std::int64_t bytes = run_du("-B1", root).value;
  const std::int64_t inodes = run_du("--inodes", root).value;
  Report::figure("settled after", driver.step_until(equals(bytes, inodes), 60), "s");
  report.at_most("difference from du", static_cast<double>(std::abs(driver.root().bytes - bytes)), 0, "bytes");
  report.at_most("difference from du", static_cast<double>(std::abs(driver.root().inodes - inodes)), 0, "inodes");
  report.at_most("added memory", resident_megabytes() - megabytes_before, 16, "MB");
}

void measure_full_node(const fs::path& base, Report& report) {
  constexpr int kPods = 250;
  std::vector<UsageRoot> roots;
  std::vector<OwnedProcess> processes;
  std::vector<fs::path> logs;
  for (int i = 0; i < kPods; ++i) {
    const std::string owner = "pod-" + std::to_string(i);
    const fs::path pod = base / "var/lib/kubelet/pods" / owner;
    for (const char* tree : {"empty-dir", "config-map", "layer", "sandbox-layer"}) {
      fs::create_directories(pod / tree / "data");
      for (const char* name : {"data/a", "data/b"}) append(pod / tree / name, 0);
      roots.push_back({.path = pod / tree, .owner = owner, .is_layer = std::string_view(tree).ends_with("layer")});
    }
    fs::create_directories(pod / "logs/app");
    logs.push_back(pod / "logs/app/0.log");
    append(logs.back(), 1);
    append(pod / "etc-hosts", 1);
    roots.push_back({.path = pod / "logs", .owner = owner, .shape = UsageRoot::Shape::kFiles});
    roots.push_back({.path = pod / "logs/app", .owner = owner, .shape = UsageRoot::Shape::kFiles});
    roots.push_back({.path = pod / "etc-hosts", .owner = owner, .shape = UsageRoot::Shape::kFile});
    processes.insert(processes.end(), 2, {owner, ::getpid()});  // this process stands in for all
  }
  std::printf("\n%d pods, %zu roots, %zu processes\n", kPods, roots.size(), processes.size());
  Driver driver(base, roots, processes);
  Report::figure("first scan", driver.first_scan(), "steps");

  std::mt19937 random(1);
  const auto each_second = [&] {
    write_untracked(base, random);
    for (int i = 0; i < 50; ++i) append(logs[random() % logs.size()], 500);
  };
  driver.cpu_per_second(each_second);  // to learn the usual drift and use up the initial budget
  report.at_most("CPU, logs grow and an untracked program writes", 100 * driver.cpu_per_second(each_second), 0.1, "%");

  const Fd writer = append(fs::path(roots[0].path) / "data/a", 0);
  const auto with_writer = [&] {
    each_second();
    for (int i = 0; i < 16; ++i) append(writer, kWriteBytes);
  };
  const auto grew = [&] { return driver.root().bytes > static_cast<std::int64_t>(kWriteBytes); };
  report.at_most("a new writer of 4 MiB/s seen after", driver.step_until(grew, 60, with_writer), 2, "s");
}

}  // namespace
}  // namespace headroom

int main(int argc, char** argv) {
  const long files = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 1'000'000;
  if (argc < 2 || argc > 3 || files <= 0) {
    std::fputs("usage: disk_bench DIR [FILES]\n", stderr);
    return 2;
  }
  std::string base = std::filesystem::absolute(argv[1]) / "disk-bench-XXXXXX";
  if (::mkdtemp(base.data()) == nullptr) {
    std::perror(argv[1]);
    return 2;
  }
  int status = 2;
  try {
    headroom::Report report;
    for (const long files_each : {headroom::kManyFiles, headroom::kFewFiles})
      headroom::measure_large_tree(base, std::max(1L, files / headroom::kManyFiles), files_each, report);
    headroom::measure_full_node(base, report);
    status = report.all_met() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "disk_bench: %s\n", error.what());
  }
  std::error_code ignored;
  std::filesystem::remove_all(base, ignored);
  return status;
}
