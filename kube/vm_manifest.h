// The VM that a user's manifest describes, and the objects that it refers to. Internal to this folder.
#pragma once

#include "base/document/json.h"
#include "model/vm.h"

namespace headroom {

// A VirtualMachine, an instance, or a pool or replica set of them.
bool describes_vm(std::string_view kind);
// The spec of its VirtualMachine. Null for the kinds that have only an instance.
Json virtual_machine_spec(std::string_view kind, const Json& object);

// Expanded, and with its defaults. A misspelt or misplaced field that bears on its size is refused. An instancetype or
// a preference that `kubevirt` lacks is an absence.
Result<Vm> vm_from_manifest(const std::string& kind, const Json& object, const std::string& ns,
                            const KubeVirt& kubevirt);

// Passes over other kinds than the KubeVirt object, instancetypes, preferences and NetworkAttachmentDefinitions.
Status add_to_kubevirt(std::string_view kind, const Json& object, const std::string& ns, KubeVirt& kubevirt);

}  // namespace headroom
