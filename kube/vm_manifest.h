// The VM that a user's manifest describes. Internal to this folder.
#pragma once

#include "base/document/json.h"
#include "model/vm.h"

namespace headroom {

// From a VirtualMachine or a VirtualMachineInstance. A misspelt or misplaced field that bears on its size is refused.
Result<Vm> vm_from_manifest(const std::string& kind, const Json& object);

}  // namespace headroom
