// Public names, and the versions of stored formats.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace headroom {

inline constexpr std::uint32_t kSnapshotFormat = 1;
inline constexpr std::uint32_t kSummaryFormat = 1;
inline constexpr std::uint32_t kConfigFormat = 1;
inline constexpr std::uint32_t kStateFormat = 1;

inline constexpr const char* kDefaultSocket = "/run/headroom/headroom.sock";
inline constexpr const char* kReportAnnotation = "headroom.internal/report";
inline constexpr const char* kForecastTaint = "headroom.internal/disk-pressure-forecast";
inline constexpr const char* kExclusiveCpusResource = "headroom.internal/exclusive-cpus";
inline constexpr const char* kCpuCondition = "CpuRequestsMisaccounted";
inline constexpr const char* kDiskCondition = "DiskPressureForecast";

inline constexpr double kDefaultHorizonSeconds = 900;

namespace source {
inline constexpr const char* kTopology = "topology";
inline constexpr const char* kKubelet = "kubelet";
inline constexpr const char* kConfigz = "configz";
inline constexpr const char* kCheckpoint = "checkpoint";
inline constexpr const char* kPodResources = "podresources";
inline constexpr const char* kCri = "cri";
inline constexpr const char* kCgroups = "cgroups";
inline constexpr const char* kPodList = "pods";
inline constexpr const char* kNode = "node";
inline constexpr const char* kFilesystems = "filesystems";
inline constexpr const char* kGauges = "memory";
inline constexpr const char* kUsage = "usage";
}  // namespace source

namespace finding {
inline constexpr const char* kPhantomCpuRequest = "PhantomCpuRequest";
inline constexpr const char* kCpusetDrift = "CpusetDrift";
inline constexpr const char* kExclusiveCpuOnReserved = "ExclusiveCpuOnReserved";
inline constexpr const char* kLeakedInitCpus = "LeakedInitCpus";
inline constexpr const char* kStrandedSiblings = "StrandedSiblings";
inline constexpr const char* kInheritedAffinity = "InheritedAffinity";
inline constexpr const char* kKubeletRestartUnsafe = "KubeletRestartUnsafe";
inline constexpr const char* kOverheadMismatch = "OverheadMismatch";
inline constexpr const char* kNoDiskThreshold = "NoDiskThreshold";
inline constexpr const char* kUnwatchedFilesystem = "UnwatchedFilesystem";
inline constexpr const char* kHiddenDiskUsage = "HiddenDiskUsage";
inline constexpr const char* kStorageLimitForecast = "StorageLimitForecast";
inline constexpr const char* kDiskPressureForecast = "DiskPressureForecast";

inline constexpr std::array<std::string_view, 13> kAll{
    kPhantomCpuRequest, kCpusetDrift,          kExclusiveCpuOnReserved, kLeakedInitCpus,  kStrandedSiblings,
    kInheritedAffinity, kKubeletRestartUnsafe, kOverheadMismatch,       kNoDiskThreshold, kUnwatchedFilesystem,
    kHiddenDiskUsage,   kStorageLimitForecast, kDiskPressureForecast};
}  // namespace finding

}  // namespace headroom
