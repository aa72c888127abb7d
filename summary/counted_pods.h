// A report lags behind the scheduler. This tells which bound pods it counts, so that readers can charge the others.
#pragma once

#include <span>

#include "headroom/v1/fleet.pb.h"
#include "model/footprint.h"

namespace headroom {

class CountedPods {
 public:
  explicit CountedPods(const v1::NodeSummary& report);

  // Whether the report's free CPUs, memory and devices are what that pod leaves.
  bool has_placed(const Footprint& pod) const { return is_among(placed_, pod); }
  // The report counts the pod's sparse files and declared writes. An agent that cannot measure pods still sees the disk
  // fill.
  bool has_measured(const Footprint& pod) const { return marks_writers_ ? is_among(writers_, pod) : !pod.pending; }

  // The report counts a pod that has gone while its marks are more than those of the pods that are left.
  std::size_t marks() const { return placed_.size() + writers_.size(); }
  std::size_t marks_of(const Footprint& pod) const {
    return (is_among(placed_, pod) ? 1U : 0U) + (is_among(writers_, pod) ? 1U : 0U);
  }

  // `disks` are as published, and `pods` are all the bound ones that need disk.
  void charge_disks(Disks& disks, std::span<const Footprint> pods) const;

 private:
  static bool is_among(const std::vector<PodMark>& marks, const Footprint& pod) {
    return std::ranges::binary_search(marks, pod.mark);
  }

  bool marks_writers_;
  std::vector<PodMark> placed_;
  std::vector<PodMark> writers_;
  // How much of their requests the pods have written. Absent where the agent cannot measure them.
  std::optional<std::int64_t> written_to_nodefs_;
  std::optional<std::int64_t> written_to_imagefs_;
};

}  // namespace headroom
