// The virt-launcher pod that KubeVirt renders from a VirtualMachineInstance: to start it, or to migrate it.
#pragma once

#include "model/vm.h"

namespace headroom {

inline constexpr std::string_view kEvenParityAnnotation = "alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity";

// What the compute container needs beyond the guest's memory. An estimate: the terms change with KubeVirt's releases.
Quantity launcher_overhead(const Vm& vm, const KubeVirt& kubevirt);

// For a VM that does not run yet.
v1::Pod render_launcher(const Vm& vm, const KubeVirt& kubevirt);
// For one that runs in `source`. That pod shows the true overhead and the sidecars; the VM says what has changed since.
v1::Pod render_successor(const Vm& vm, const v1::Pod& source, const KubeVirt& kubevirt);
// A migration's target must be able to run the CPU that the guest sees on `from`.
void confine_to_like_cpus(v1::Pod& target, const Vm& vm, const v1::Pod& source, const v1::Node& from,
                          const KubeVirt& kubevirt);
// What KubeVirt sets, from release 1.5, where a quota demands a limit of that resource and the VM has none.
void set_automatic_limit(v1::Pod& launcher, const Vm& vm, std::string_view resource, const StringMap& namespace_labels);
// The second pod, through which hot-plugged disks are attached.
v1::Pod render_attachment(const v1::Pod& launcher);

}  // namespace headroom
