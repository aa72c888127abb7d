// The virt-launcher pod that KubeVirt renders from a VirtualMachineInstance: to start it, or to migrate it.
#pragma once

#include "model/cluster.h"

namespace headroom {

// `vm` has its defaults.
v1::Pod render_launcher(const Vm& vm, const KubeVirt& kubevirt);
// The part of its requests that KubeVirt leaves to the networks' webhook.
ResourceList injected_requests(const Vm& vm, const KubeVirt& kubevirt);
// What had to be assumed for that: of KubeVirt itself, and then in all.
std::optional<std::string> release_caveat(const Vm& vm, const KubeVirt& kubevirt);
std::vector<std::string> launcher_caveats(const Vm& vm, const KubeVirt& kubevirt);

// An instance that an API server has stored has all its defaults. One that was typed or abridged cannot be rendered.
bool is_stored_whole(const Vm& vm);
// For a VM that runs in `source`, which shows what webhooks add to a launcher.
v1::Pod render_successor(const Vm& vm, const v1::Pod& source, const KubeVirt& kubevirt);
// A migration's target must be able to run the CPU that the guest sees on `from`.
void confine_to_like_cpus(v1::Pod& target, const Vm& vm, const v1::Pod& source, const v1::Node& from,
                          const KubeVirt& kubevirt);
// What KubeVirt sets where the namespace demands a limit, and the VM has none.
void set_automatic_limits(v1::Pod& launcher, const Vm& vm, const KubeVirt& kubevirt, const Cluster& cluster);
// The second pod, through which hot-plugged disks are attached.
v1::Pod render_attachment(const v1::Pod& launcher, const KubeVirt& kubevirt);
// The VM's TPM or EFI keeps state on a claim of its own.
bool has_persistent_state(const Vm& vm);

}  // namespace headroom
