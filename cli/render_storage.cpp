// Each disk's bar and trend, who is filling it, and who would be evicted.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/threshold.h"

namespace headroom {
namespace {

using Device = v1::StorageReport::Device;
using PodUsage = v1::StorageReport::Pod;

constexpr int kListedPods = 5;

Row usage_bar(const Device& device, std::size_t width) {
  constexpr std::size_t kCaptionColumns = 56;
  const std::size_t cells = std::clamp<std::size_t>(width - std::min(width, kCaptionColumns), 10, 40);
  const auto cells_before = [&](std::int64_t free_bytes) {
    const double share =
        1 - static_cast<double>(free_bytes) / static_cast<double>(std::max<std::int64_t>(device.capacity_bytes(), 1));
    return static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(cells)));
  };
  const std::size_t used = cells_before(device.available_bytes());
  const std::size_t line = device.has_threshold_bytes() ? cells_before(device.threshold_bytes()) : cells;
  const std::size_t safe = std::min(used, line);
  return {
      "  ",
      repeat("█", safe),
      {repeat("░", line - safe), Ink::kDim},
      {device.has_threshold_bytes() ? "┃" : "", Ink::kYellow},
      {repeat("█", used - safe), Ink::kRed},
      {repeat("░", cells - std::max(used, line)), Ink::kDim},
      fmt::format("  {} free of {}{}", format_bytes(device.available_bytes()), format_bytes(device.capacity_bytes()),
                  device.has_threshold_bytes() ? "; evicts below " + format_bytes(device.threshold_bytes()) : "")};
}

void render_device(const Device& device, Page& page) {
  page.heading({{"Disk " + device.device(), Ink::kBold},
                {"  " + join({device.roles().begin(), device.roles().end()}), Ink::kDim}});
  page.line(usage_bar(device, page.width()));
  if (!device.has_pods()) return;
  std::vector<std::string> parts{"pods " + format_bytes(device.pods().bytes())};
  if (device.has_images()) {
    parts.push_back(fmt::format("images {} ({} collectable)", format_bytes(device.images().bytes()),
                                format_bytes(device.reclaimable_image_bytes())));
  }
  if (device.dead_containers().bytes() > 0)
    parts.push_back("dead containers " + format_bytes(device.dead_containers().bytes()));
  parts.push_back("other " + format_bytes(device.unattributed().bytes()));
  if (device.promised_bytes() > 0)
    parts.push_back("sparse files can still grow by " + format_bytes(device.promised_bytes()));
  page.paragraph("  ", {join(parts), Ink::kDim});
}

std::string time_left(const v1::Forecast& forecast) {
  if (!forecast.has_seconds_to_threshold()) return "";
  return describe_time_left(forecast.seconds_to_threshold(),
                            forecast.has_earliest_seconds() ? std::optional(forecast.earliest_seconds()) : std::nullopt,
                            forecast.has_latest_seconds() ? std::optional(forecast.latest_seconds()) : std::nullopt);
}

// What was available, from its lowest to its highest. A change of less than a hundredth looks flat.
std::string course_of(const v1::Signal& signal) {
  constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr int kColumns = 16;
  if (signal.course_size() < 2) return "";
  const auto [lowest, highest] = std::ranges::minmax(signal.course());
  const auto range = static_cast<double>(std::max({highest - lowest, signal.capacity() / 100, std::int64_t{1}}));
  const int columns = std::min(signal.course_size(), kColumns);
  std::string bars;
  for (int column = 1; column <= columns; ++column) {
    const auto below = static_cast<double>(highest - signal.course(column * signal.course_size() / columns - 1));
    bars += kBars.at(static_cast<std::size_t>(std::lround((1 - below / range) * (kBars.size() - 1))));
  }
  return bars;
}

Row signal_row(const v1::Signal& signal) {
  const bool counted = !signal.name().ends_with(".available") || signal.name() == kSignalNames[Signal::kPids];
  const auto amount = [&](std::int64_t value) { return counted ? std::to_string(value) : format_bytes(value); };
  const v1::Forecast& pressure =
      signal.has_exhaustion() && !signal.pressure().alert() ? signal.exhaustion() : signal.pressure();
  const std::int64_t rate = std::llround(std::clamp(pressure.rate_per_second(), -1e15, 1e15));
  const std::string trend = !pressure.has_rate_per_second() ? ""
                            : rate == 0                     ? "flat"
                            : counted                       ? fmt::format("{:+.1f}/s", -pressure.rate_per_second())
                                      : fmt::format("{}{}/s", rate > 0 ? "-" : "+", amount(std::abs(rate)));
  const Ink ink = signal.met() ? Ink::kRed : pressure.alert() ? Ink::kYellow : Ink::kPlain;
  const bool has_line = signal.has_threshold() || signal.has_soft_threshold();
  const v1::Forecast& eviction = signal.eviction();
  const std::int64_t available = signal.has_real_available() ? signal.real_available() : signal.available();
  const std::int64_t line = std::max(signal.threshold(), signal.soft_threshold());
  // The row must show the room that its trend counts down.
  const bool by_kernel = &pressure == &signal.exhaustion() && pressure.has_room() && pressure.room() < available - line;
  return {{signal.name() + (by_kernel ? " (kernel)" : ""), ink},
          amount(by_kernel ? pressure.room() : available),
          has_line && !by_kernel ? amount(line) : "none",
          course_of(signal),
          trend,
          {time_left(pressure), ink},
          eviction.has_seconds_to_threshold() ? describe_time_left(eviction.seconds_to_threshold(), {}, {}) : ""};
}

bool is_pressing(const v1::Signal& signal) {
  return signal.met() || signal.pressure().alert() || signal.exhaustion().alert();
}

bool is_of_disk(const v1::Signal& signal) {
  const auto known = kSignalNames.parse(signal.name());
  return known && pressure_of(*known) == Pressure::kDisk;
}

Row byte_cells(const PodUsage& pod) {
  const auto growth = static_cast<std::int64_t>(std::clamp(pod.growth_bytes_per_second(), 0.0, 1e15));
  return {{format_bytes(pod.actual_bytes()), pod.hidden_bytes() > kMiB ? Ink::kYellow : Ink::kPlain},
          format_bytes(pod.counted_bytes()),
          growth > 0 ? "+" + format_bytes(growth) + "/s" : "",
          pod.request_bytes() > 0 ? format_bytes(pod.request_bytes()) : "-"};
}

Row inode_cells(const PodUsage& pod) {
  const double growth = pod.growth_inodes_per_second();
  return {std::to_string(pod.actual_inodes()), std::to_string(pod.counted_inodes()),
          growth >= 1 ? fmt::format("+{:.0f}/s", growth) : ""};
}

bool evicts_for_inodes(const v1::StorageReport& storage) {
  const auto signal = kSignalNames.parse(storage.eviction_signal());
  return signal && counts_inodes(*signal);
}

void render_pod_list(const Row& heading, const std::vector<std::string>& names, bool in_inodes,
                     const v1::StorageReport& storage, bool verbose, Page& page) {
  if (names.empty()) return;
  page.heading(heading);
  std::vector<Row> rows{in_inodes ? Row{"", "pod", "inodes", "counted", "growth"}
                                  : Row{"", "pod", "actual", "counted", "growth", "request"}};
  for (const std::string& name : names) {
    if (!verbose && rows.size() > kListedPods) break;
    Row& row = rows.emplace_back(Row{{std::to_string(rows.size()), Ink::kDim}, name});
    const auto pod = std::ranges::find(storage.pods(), name, &PodUsage::pod);
    if (pod == storage.pods().end()) continue;
    std::ranges::copy(in_inodes ? inode_cells(*pod) : byte_cells(*pod), std::back_inserter(row));
  }
  page.table(in_inodes ? "><>>>" : "><>>>>", rows);
  if (const std::size_t more = names.size() - (rows.size() - 1); more > 0)
    page.line({{fmt::format("  and {} more; -v lists all", more), Ink::kDim}});
}

void render_disk_users(const v1::StorageReport& storage, bool verbose, Page& page) {
  std::vector<std::string> filling(storage.growing().begin(), storage.growing().end());
  const bool growing = !filling.empty();
  for (const PodUsage& pod : storage.pods()) {
    if (!growing && (verbose || pod.actual_bytes() >= kMiB)) filling.push_back(pod.pod());
  }
  if (verbose || !evicts_for_inodes(storage)) {
    render_pod_list({{growing ? "Filling the disk" : "Using the disk", Ink::kBold},
                     {growing ? "  fastest first" : "  largest first", Ink::kDim}},
                    filling, false, storage, verbose, page);
  }
  render_pod_list({{"Order of eviction", Ink::kBold}, {"  for " + storage.eviction_signal(), Ink::kDim}},
                  {storage.eviction_order().begin(), storage.eviction_order().end()}, evicts_for_inodes(storage),
                  storage, verbose, page);
}

void render_promises(const v1::StorageReport& storage, Page& page) {
  std::vector<Row> rows{{"pod", "file", "actual", "virtual"}};
  for (const PodUsage& pod : storage.pods()) {
    for (const v1::SparseFile& file : pod.sparse_files()) {
      rows.push_back({pod.pod(), file.path(), format_bytes(file.actual_bytes()), format_bytes(file.virtual_bytes())});
    }
  }
  if (rows.size() == 1) return;
  page.heading({{"qcow2 and sparse files", Ink::kBold}});
  page.table("<<>>", rows);
}

void render_limits(const v1::StorageReport& storage, bool verbose, Page& page) {
  std::vector<Row> rows{{"pod", "limit on", "used", "limit", "reached", ""}};
  for (const v1::StorageReport::Limit& limit : storage.limits()) {
    if (!verbose && !limit.forecast().alert()) continue;
    const char* kind = limit.kind() == v1::StorageReport::Limit::EMPTY_DIR ? "emptyDir "
                       : limit.kind() == v1::StorageReport::Limit::POD     ? "pod"
                                                                           : "container ";
    rows.push_back({limit.pod(),
                    kind + limit.name(),
                    format_bytes(limit.used_bytes()),
                    format_bytes(limit.limit_bytes()),
                    {time_left(limit.forecast()), Ink::kYellow},
                    {limit.note(), Ink::kDim}});
  }
  if (rows.size() == 1) return;
  page.heading({{"Storage limits", Ink::kBold}});
  page.table("<<>><<", rows);
}

}  // namespace

void render_signals(const v1::Report& report, bool verbose, Page& page) {
  std::vector<Row> rows{{"signal", "available", "threshold", "course", "trend", "pressure", "eviction"}};
  for (const v1::Signal& signal : report.signals()) {
    const bool repeated = signal.name().starts_with("containerfs");
    if (verbose || (is_pressing(signal) && !repeated)) rows.push_back(signal_row(signal));
  }
  if (rows.size() == 1) return;
  page.line({});
  page.table("<>><><<", rows);
  for (const v1::Signal& signal : report.signals()) {
    if (signal.excused().empty() || signal.name().starts_with("containerfs") || !(verbose || is_pressing(signal)))
      continue;
    page.paragraph("  ",
                   {fmt::format("The trend of {} leaves out {}, whose growth is known to end in time.", signal.name(),
                                join_some({signal.excused().begin(), signal.excused().end()}, kListedPods)),
                    Ink::kDim});
  }
}

void render_storage(const v1::Report& report, bool verbose, Page& page) {
  const v1::StorageReport& storage = report.storage();
  const bool disk_shown = verbose || std::ranges::any_of(report.signals(), [](const v1::Signal& each) {
                            return is_of_disk(each) && is_pressing(each);
                          });
  if (disk_shown) {
    for (const Device& device : storage.devices()) render_device(device, page);
    render_disk_users(storage, verbose, page);
  }
  for (const v1::Signal& signal : report.signals()) {
    if (is_of_disk(signal) || !is_pressing(signal) || signal.eviction_order().empty()) continue;
    page.heading({{"Order of eviction", Ink::kBold}, {"  for " + signal.name(), Ink::kDim}});
    page.paragraph("  ", join_some({signal.eviction_order().begin(), signal.eviction_order().end()},
                                   verbose ? SIZE_MAX : kListedPods));
  }
  render_limits(storage, verbose, page);
  if (verbose) render_promises(storage, page);
}

}  // namespace headroom
