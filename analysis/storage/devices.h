// Each filesystem's used space, split by who holds it.
#pragma once

#include "analysis/context.h"
#include "analysis/storage/signals.h"

namespace headroom {

// Fills `storage.devices` and the three totals; raises NoDiskThreshold and UnwatchedFilesystem.
void account_devices(Context& context, const std::vector<SignalState>& signals);

}  // namespace headroom
