// Each filesystem's used space, split by who holds it, and the room that is left.
#pragma once

#include "analysis/pressure/signals.h"
#include "headroom/v1/report.pb.h"

namespace headroom {

using Device = v1::StorageReport::Device;

std::vector<Device> account_devices(const NodeState& node, const std::vector<SignalState>& signals);
// An empty one if it is not among them.
const Device& find_device(const std::vector<Device>& devices, const std::string& name);

// Of the device that has that role.
Known<DiskRoom> disk_room(const NodeState& node, const std::vector<Device>& devices, v1::Filesystem::Role role);

}  // namespace headroom
