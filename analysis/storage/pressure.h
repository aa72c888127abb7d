// When each signal will meet its threshold, who drives it there, and whom the kubelet will evict.
#pragma once

#include "analysis/storage/pods.h"
#include "analysis/storage/signals.h"

namespace headroom {

// Fills `signals` and `storage.evictionOrder`, and raises DiskPressureForecast.
void forecast_pressure(Context& context, const std::vector<SignalState>& signals, const std::vector<PodGrowth>& growth);

// The disk signal that alerts and is due first, if any.
const v1::Signal* most_urgent_disk_signal(const v1::Report& report);

}  // namespace headroom
