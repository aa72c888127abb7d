#include "tests/fuzz/targets.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "agent/state_file.h"
#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "base/fd.h"
#include "base/mountinfo.h"
#include "base/text.h"
#include "base/units.h"
#include "bundle/bundle.h"
#include "cli/series.h"
#include "collect/capture.h"
#include "collect/stats_summary.h"
#include "kube/cluster.h"
#include "kube/manifest.h"
#include "kube/pod_wire.h"
#include "kubelet/checkpoint.h"
#include "kubelet/config.h"
#include "kubelet/config_change.h"
#include "kubelet/flags.h"
#include "kubelet/wrappers.h"
#include "model/requests.h"
#include "storage/df.h"
#include "storage/usage/qcow2.h"
#include "summary/annotation.h"

namespace headroom {
namespace {

void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(what);
}

bool fuzz_cpu_list(std::string_view input) {
  const auto cpus = CpuSet::parse(input);
  promise(!cpus || CpuSet::parse(cpus->str()) == cpus, "a CPU list reads back the same");
  return cpus.has_value();
}

bool fuzz_quantity(std::string_view input) {
  const auto threshold = Threshold::parse(input);
  promise(!threshold || threshold->of(kGiB) >= 0, "a threshold is not negative");
  const auto quantity = Quantity::parse(input);
  promise(!quantity || Quantity::parse(quantity->str()) == quantity, "a quantity reads back the same");
  return quantity || threshold;
}

bool fuzz_mountinfo(std::string_view input) {
  const std::vector<Mount> mounts = parse_mountinfo(input);
  for (const Mount& mount : mounts) {
    promise(!mount.point.starts_with('/') || mount_holding(mounts, mount.point) != nullptr, "a mount holds its point");
  }
  return !mounts.empty();
}

bool fuzz_command_line(std::string_view input) {
  const auto arguments = split_command_line(input);
  if (!arguments) return false;
  const auto kubelet = effective_config({.arguments = *arguments}, 34);
  promise(!kubelet || KubeletPolicy::parse(kubelet->config()), "the configuration in effect is valid");
  return static_cast<bool>(kubelet);
}

bool fuzz_df(std::string_view input) {
  const auto rows = parse_df(input);
  for (const DfRow& row : rows.value_or({})) {
    promise(check_amounts(row.filesystem) && row.filesystem.path() == printable(row.filesystem.path()),
            "a row is in range, and safe to print");
  }
  return static_cast<bool>(rows);
}

bool fuzz_csv(std::string_view input) {
  const auto rows = parse_series(normalize_text(std::string(input)));
  if (!rows) return false;
  const v1::SeriesForecast forecast = forecast_series(*rows, *Threshold::parse("15%"), 15min);
  promise(forecast.points_size() == std::ssize(*rows), "each row has a point");
  for (const auto& point : forecast.points()) promise(point.seconds_to_threshold() >= 0, "a countdown is a number");
  return true;
}

bool fuzz_qcow2(std::string_view input) {
  const auto bytes = parse_qcow2_virtual_bytes(input);
  promise(!bytes || *bytes > 0, "a virtual size is positive");
  return bytes.has_value();
}

bool fuzz_state_file(std::string_view input) {
  const BootClock clock{"boot", from_unix(1.7e9), from_unix(1.7e9 + 1000)};
  const auto history = decode_state(input, clock);
  promise(!history || decode_state(encode_state(*history, clock), clock), "what was loaded can be saved and loaded");
  return static_cast<bool>(history);
}

bool fuzz_checkpoint(std::string_view input) {
  const v1::CpuCheckpoint checkpoint = parse_cpu_checkpoint(input);
  promise(static_cast<bool>(check_amounts(checkpoint)), "a checkpoint holds only CPU lists");
  const bool memory = parse_memory_checkpoint(input).damage().empty();
  const bool devices = static_cast<bool>(parse_device_checkpoint(input));
  return checkpoint.damage().empty() || memory || devices;
}

bool fuzz_manifest(std::string_view input) {
  const auto manifest = read_manifest(input);
  promise(!manifest || pod_requests(manifest->pod, 34)[kCpu] >= Quantity(), "a request is not negative");
  return static_cast<bool>(manifest);
}

bool fuzz_capture(std::string_view input) {
  const auto snapshot = decode_capture(input);
  if (!snapshot) return false;
  const Analysis analysis(*snapshot);
  promise(summarize(analysis).finding_count() == analysis.report.findings_size(), "the summary counts every finding");
  for (const PodState& pod : analysis.node.pods) {
    const v1::Fit fit = check_fit(analysis.facts, pod, kGiB);
    promise((fit.verdict() == v1::Fit::FITS) == fit.reasons().empty(), "every verdict but FITS has a reason");
  }
  return true;
}

bool fuzz_dump(std::string_view input) {
  const Fd file(memfd_create("dump", 0));
  promise(write(file.get(), input.data(), input.size()) == std::ssize(input), "the input is written");
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  Bundle bundle;
  Cluster cluster;
  if (!read_cluster([&](const ObjectVisitor& visit) { return bundle.read(path, visit); }, cluster)) return false;
  bundle.finish(cluster);
  for (const ClusterNode* node : cluster.nodes())
    promise(Analysis(bundle.snapshot_of(*node, cluster)).report.sources_size() > 0, "a report names its sources");
  return true;
}

bool fuzz_config_change(std::string_view input) {
  const auto change = ConfigChange::parse({"new.yaml", std::string(input)});
  if (!change) return false;
  const auto kubelet = change->apply_to(v1::Snapshot());
  promise(!kubelet || KubeletPolicy::parse(kubelet->config()), "the configuration in effect is valid");
  return true;
}

bool fuzz_wrapper(std::string_view input) {
  const auto found = find_wrapped_settings(std::string(input));
  if (!found) return false;
  for (const WrappedSettings& each : *found) promise(!each.wrapper.empty(), "settings name their wrapper");
  return !found->empty();
}

bool fuzz_stats_summary(std::string_view input) {
  v1::Snapshot snapshot;
  if (!add_stats_summary(input, snapshot)) return false;
  promise(Analysis(snapshot).report.storage().pods().empty(), "only listed pods are reported");
  return true;
}

bool fuzz_pod_page(std::string_view input) {
  Cluster cluster;
  PodListStream stream([&](const v1::Pod& pod) { cluster.add_pod(pod); });
  return stream.feed(input.substr(0, input.size() / 2)) && stream.feed(input.substr(input.size() / 2)) &&
         stream.finish();
}

// The input is the tar file, since a fuzzer would seldom get past gzip's checksum.
bool fuzz_sysinfo(std::string_view input) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(1), &libdeflate_free_compressor);
  std::string archive(libdeflate_gzip_compress_bound(deflater.get(), input.size()), '\0');
  archive.resize(libdeflate_gzip_compress(deflater.get(), input.data(), input.size(), archive.data(), archive.size()));
  const auto topology = topology_from_sysinfo(archive);
  promise(!topology || !topology->cpus().empty(), "a machine has CPUs");
  return static_cast<bool>(topology);
}

constexpr std::array<FuzzTarget, 17> kFuzzTargets{{
    {"capture", fuzz_capture},
    {"checkpoint", fuzz_checkpoint},
    {"command-line", fuzz_command_line},
    {"config-change", fuzz_config_change},
    {"cpu-list", fuzz_cpu_list},
    {"csv", fuzz_csv},
    {"df", fuzz_df},
    {"dump", fuzz_dump},
    {"manifest", fuzz_manifest},
    {"mountinfo", fuzz_mountinfo},
    {"pod-page", fuzz_pod_page},
    {"qcow2", fuzz_qcow2},
    {"quantity", fuzz_quantity},
    {"state-file", fuzz_state_file},
    {"stats-summary", fuzz_stats_summary},
    {"sysinfo", fuzz_sysinfo},
    {"wrapper", fuzz_wrapper},
}};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return kFuzzTargets; }

}  // namespace headroom
