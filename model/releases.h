// Every rule that differs between releases of Kubernetes, with the first minor version that has it.
#pragma once

namespace headroom::since {

inline constexpr int kContainerfsSignals = 29;
inline constexpr int kImageInodesThreshold = 30;
inline constexpr int kNoSwap = 30;
inline constexpr int kPidsRankByProcesses = 31;
inline constexpr int kInitContainersIgnoreMissingResources = 31;
inline constexpr int kCheckpointForgetsLastPod = 32;
inline constexpr int kRunOnceRefused = 32;
inline constexpr int kMemoryGroupsKeptApart = 32;
inline constexpr int kResizeCountsEnforced = 32;  // in place of what is allocated
inline constexpr int kResizeCountsBoth = 33;
inline constexpr int kFullCoresAreStable = 33;
inline constexpr int kResizeInPlace = 33;
inline constexpr int kMergedEvictionDefaults = 33;
inline constexpr int kStrictReservationIsBeta = 33;      // and distribute-cpus-across-numa
inline constexpr int kRewriteSkipsEmptyContainers = 33;  // OpenShift 4.20
inline constexpr int kOddL3RequestsOnOpenShift = 33;
inline constexpr int kStreamedLists = 33;
inline constexpr int kPodLevelResources = 34;
inline constexpr int kSidecarsRankWithApps = 34;
inline constexpr int kOddL3Requests = 34;
inline constexpr int kL3AlignmentIsBeta = 34;
inline constexpr int kOpenShiftSizesByDefault = 34;  // OpenShift 4.21, which also has smaller reservations
inline constexpr int kDrainEvictsOtherDaemonSets = 34;
inline constexpr int kStrictReservationIsStable = 35;
inline constexpr int kL3AlignmentIsStable = 36;
inline constexpr int kDeviceHintsSkipBareNodes = 36;
inline constexpr int kPodLevelResize = 36;
inline constexpr int kDeclaredFeatures = 36;
inline constexpr int kResizeComparesPeaks = 37;
inline constexpr int kSchedulerReadsPodStatus = 37;
inline constexpr int kPodLevelDefaults = 37;
inline constexpr int kEmptyPodResourcesIgnored = 37;
inline constexpr int kHugepagesLeaveAvailableMemory = 37;
inline constexpr int kSidecarStorageLimits = 37;
inline constexpr int kCheckpointVersion3 = 37;
inline constexpr int kRestartKeepsWholeCores = 37;

// A later kubelet may have options that Headroom has not heard of.
inline constexpr int kNewestKnown = 37;

}  // namespace headroom::since
