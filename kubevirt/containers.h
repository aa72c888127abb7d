// The containers of a launcher pod, and what each asks for. Internal to this folder.
#pragma once

#include "model/vm.h"

namespace headroom {

void add_containers(const Vm& vm, const KubeVirt& kubevirt, v1::PodSpec& spec);
void add_attachment_container(const KubeVirt& kubevirt, v1::PodSpec& spec);
// Otherwise a webhook added it.
bool is_kubevirts_container(std::string_view name);

// The VM's vCPUs and its supplemental I/O threads.
std::int64_t threads_of(const Vm& vm);
// "namespace/name" of each of its Multus networks.
std::vector<std::string> networks_of(const Vm& vm);
// One for each of those that has a device plugin's resource.
std::vector<std::string> network_devices_of(const Vm& vm, const KubeVirt& kubevirt);

}  // namespace headroom
