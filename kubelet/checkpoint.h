// The resource managers' state files. Pure.
#pragma once

#include <string_view>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// A file that the kubelet could not parse stops it, so that comes back as `damage`.
v1::CpuCheckpoint parse_cpu_checkpoint(std::string_view text);
v1::MemoryCheckpoint parse_memory_checkpoint(std::string_view text);

// The plugins' allocation responses can hold secrets, and are never read.
Result<v1::DeviceCheckpoint> parse_device_checkpoint(std::string_view text);

}  // namespace headroom
