// What KubeVirt makes of a VM's template before it renders a pod.
#pragma once

#include "model/vm.h"

namespace headroom {

// Either may be null. Fails where the VM states a size of its own beside the instancetype's.
Status expand_vm(const internal::v1::Instancetype* instancetype, const internal::v1::Preference* preference,
                 Vm::Object& vm);

// What virt-api fills into a new instance. A stored one keeps it, whatever the cluster's settings become.
Result<Vm> with_vm_defaults(Vm vm, const KubeVirt& kubevirt);

// Of memory, before the launcher's overhead.
Quantity guest_request_of(const Vm& vm, const KubeVirt& kubevirt);
bool is_enabled(const Vm::Object::Option& option);

}  // namespace headroom
