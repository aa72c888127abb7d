// Public names, and the versions of stored formats.
#pragma once

#include <cstdint>

#include "base/instant.h"

namespace headroom {

inline constexpr std::uint32_t kSnapshotFormat = 1;
inline constexpr std::uint32_t kSummaryFormat = 1;
inline constexpr std::uint32_t kConfigFormat = 1;
inline constexpr std::uint32_t kStateFormat = 1;

inline constexpr const char* kDefaultSocket = "/run/headroom/headroom.sock";
inline constexpr const char* kReportAnnotation = "headroom.internal/report";
inline constexpr const char* kWritesAnnotation = "headroom.internal/writes";
inline constexpr const char* kLauncherOverheadAnnotation = "kubevirt.io/memory-overhead-bytes";
// On a pod that was too large for the agent to keep whole.
inline constexpr const char* kCondensedAnnotation = "headroom.internal/condensed";
// On one that could not be decoded, with the reason. Neither is ever written to the API server.
inline constexpr const char* kUnreadableAnnotation = "headroom.internal/unreadable";
// On the launcher that is derived from a VM, with the fields of the VM that it may lack.
inline constexpr const char* kNotModelledAnnotation = "headroom.internal/not-modelled";
inline constexpr const char* kK3sArgumentsAnnotation = "k3s.io/node-args";
inline constexpr const char* kForecastTaint = "headroom.internal/disk-pressure-forecast";
inline constexpr const char* kExclusiveCpusResource = "headroom.internal/exclusive-cpus";

inline constexpr Seconds kDefaultHorizon = 15min;

// Every Node of OpenShift has it.
inline constexpr std::string_view kOpenShiftLabel = "node.openshift.io/os_id";

}  // namespace headroom
