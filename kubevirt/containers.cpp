#include "kubevirt/containers.h"

#include <cmath>

#include "base/units.h"
#include "kubevirt/instance.h"
#include "kubevirt/releases.h"
#include "model/pod.h"

namespace headroom {
namespace {

using Devices = Vm::Object::Devices;
using Interface = Vm::Object::Interface;

// Of the compute container, and of each containerDisk's.
constexpr std::int64_t kOwnFilesBytes = 50'000'000;

bool wants_guaranteed(const Vm& vm) {
  const Quantity memory = vm.limits[kMemory];
  return vm.domain().cpu().dedicated_cpu_placement() ||
         (vm.limits[kCpu].positive() && vm.limits[kCpu] == vm.requests[kCpu] && memory.positive() &&
          (memory == vm.requests[kMemory] || !vm.requests[kMemory].positive()));
}

// Each one that the VM's interfaces name, once.
std::vector<const internal::v1::KubeVirt::Binding*> binding_plugins(const Vm& vm, const KubeVirt& kubevirt) {
  std::vector<const internal::v1::KubeVirt::Binding*> plugins;
  const auto& known = kubevirt.settings().network().binding();
  for (const Interface& each : vm.domain().devices().interfaces()) {
    const auto found = known.find(each.binding().name());
    if (found != known.end() && std::ranges::count(plugins, &found->second) == 0) plugins.push_back(&found->second);
  }
  return plugins;
}

bool has_sev(const Vm& vm) {
  return vm.domain().launch_security().has_sev() || vm.domain().launch_security().has_snp();
}

std::int64_t fixed_overhead_mebibytes(const Vm& vm, const KubeVirt& kubevirt) {
  const Devices& devices = vm.domain().devices();
  // The launcher, its monitor, libvirt's daemons and QEMU; then each vCPU, and the I/O thread.
  std::int64_t mebibytes = 210 + 8 * vm.vcpus + 8;
  if (kubevirt.since(kubevirt_since::kLargerVirtqemud)) mebibytes += 5;
  if (kubevirt.since(kubevirt_since::kLargerVirtlogd)) mebibytes += 5;
  if (!devices.has_autoattach_graphics_device() || devices.autoattach_graphics_device())
    mebibytes += kubevirt.since(kubevirt_since::kLargerVideo) ? 32 : 16;
  if (!devices.gpus().empty() || !devices.host_devices().empty() ||
      std::ranges::any_of(devices.interfaces(), &Interface::has_sriov))
    mebibytes += 1024;
  const bool tpm_has_switch = kubevirt.since(kubevirt_since::kTpmCanBeDisabled) && kubevirt.version != Version{1, 5, 0};
  if (devices.has_tpm() && (is_enabled(devices.tpm()) || !tpm_has_switch)) mebibytes += 53;
  if (has_sev(vm)) mebibytes += 256;
  if (vm.spec().architecture() == "arm64") mebibytes += 128;
  if (std::ranges::any_of(vm.spec().volumes(), &Vm::Object::Volume::has_downward_metrics)) mebibytes += 1;
  if (const int probes =
          (vm.spec().liveness_probe().has_exec() ? 1 : 0) + (vm.spec().readiness_probe().has_exec() ? 1 : 0))
    mebibytes += 100 + 10 * probes;
  return mebibytes;
}

// What the compute container needs beyond the guest's memory.
Quantity memory_overhead(const Vm& vm, const KubeVirt& kubevirt) {
  const auto bytes = [](double count) {
    return Quantity::from_value(static_cast<std::int64_t>(std::clamp(count, 0.0, 4e18)), true);
  };
  const auto thousands = [](Quantity amount) { return std::ceil(static_cast<double>(amount.value()) / 1000); };
  const Quantity page_tables = bytes(thousands(vm.requests[kMemory]) * 1000 / 512);
  const Quantity guaranteed = bytes(wants_guaranteed(vm) ? 100 * kMiB : 0);
  Quantity overhead = bytes(static_cast<double>(fixed_overhead_mebibytes(vm, kubevirt) * kMiB)) + page_tables +
                      vm.added_overhead + guaranteed;
  const Quantity scaled = kubevirt.since(kubevirt_since::kRatioCoversGuaranteed) ? overhead : overhead - guaranteed;
  const double ratio = parse_double(kubevirt.settings().additional_guest_memory_overhead_ratio()).value_or(1);
  overhead += bytes(std::floor(thousands(scaled) * (ratio - 1)) * 1000);
  if (std::ranges::any_of(vm.domain().devices().interfaces(), &Interface::has_passt_binding))
    overhead += bytes(250 * kMiB);
  for (const auto* plugin : binding_plugins(vm, kubevirt))
    overhead += parse_amount("", lookup(plugin->compute_resource_overhead().requests(), kMemory)).value_or({});
  return overhead;
}

void set_cpu(const Vm& vm, const KubeVirt& kubevirt, Resources& amounts) {
  std::int64_t cpus = threads_of(vm);
  if (vm.domain().cpu().dedicated_cpu_placement()) {
    // The test for parity counts the I/O threads twice.
    const bool completes = has_key(vm.object.metadata().annotations(), kEvenParityAnnotation) &&
                           (cpus + vm.domain().io_threads().supplemental_pool_thread_count()) % 2 == 0;
    if (vm.domain().cpu().isolate_emulator_thread()) cpus += completes ? 2 : 1;
    amounts.requests.set(kCpu, Quantity::from_value(cpus));
    amounts.limits.set(kCpu, Quantity::from_value(cpus));
  } else if (!vm.requests.has(kCpu)) {
    const int stated = kubevirt.settings().developer_configuration().cpu_allocation_ratio();
    const int ratio = stated > 0 ? stated : 10;
    // Below one CPU, KubeVirt multiplies in floating point, and the API server rounds that up.
    const auto share = static_cast<std::int64_t>(std::ceil(static_cast<double>(cpus) / ratio * 1000));
    amounts.requests.set(kCpu, Quantity::from_millis(cpus < ratio ? share : (cpus * 1000 + ratio - 1) / ratio));
  }
}

void set_memory(const Vm& vm, const KubeVirt& kubevirt, Resources& amounts) {
  const Quantity request = guest_request_of(vm, kubevirt);
  const Quantity overhead = memory_overhead(vm, kubevirt);
  std::optional<Quantity> limit;
  if (vm.limits.has(kMemory)) limit = vm.limits[kMemory];
  if (vm.domain().cpu().dedicated_cpu_placement()) limit = request;
  if (!vm.domain().memory().has_hugepages()) {
    amounts.requests.set(kMemory, vm.domain().resources().overcommit_guest_overhead() ? request : request + overhead);
    if (limit) amounts.limits.set(kMemory, *limit + overhead);
    return;
  }
  const std::string pages = "hugepages-" + vm.domain().memory().hugepages().page_size();
  amounts.requests.set(pages, std::min(request, vm.guest_memory));
  amounts.limits.set(pages, std::min(request, vm.guest_memory));
  amounts.requests.set(kMemory, std::max(request - vm.guest_memory, Quantity()) + overhead);
  if (limit) amounts.limits.set(kMemory, std::max(*limit - vm.guest_memory, Quantity()) + overhead);
}

std::vector<std::string> devices_of(const Vm& vm, const KubeVirt& kubevirt) {
  const Devices& devices = vm.domain().devices();
  const bool emulated = kubevirt.settings().developer_configuration().use_emulation();
  std::vector<std::string> names;
  const auto add_if = [&](bool needed, const char* name) {
    if (needed) names.push_back(fmt::format("devices.kubevirt.io/{}", name));
  };
  add_if(!emulated, "kvm");
  add_if(!devices.interfaces().empty() || !devices.has_autoattach_pod_interface() || devices.autoattach_pod_interface(),
         "tun");
  add_if(!emulated &&
             std::ranges::any_of(devices.interfaces(),
                                 [](const auto& each) { return each.model().empty() || each.model() == "virtio"; }),
         "vhost-net");
  add_if(devices.autoattach_vsock(), "vhost-vsock");
  add_if(has_sev(vm), "sev");
  add_if(vm.domain().launch_security().has_tdx() && kubevirt.since(kubevirt_since::kTdxDevice), "tdx");
  add_if(std::ranges::any_of(devices.disks(), [](const auto& each) { return each.lun().reservation(); }), "pr-helper");
  add_if(kubevirt.has_gate("IOMMUFD"), "iommufd");
  for (const auto* passed_through : {&devices.gpus(), &devices.host_devices()}) {
    for (const Vm::Object::HostDevice& each : *passed_through) names.push_back(each.device_name());
  }
  std::ranges::move(network_devices_of(vm, kubevirt), std::back_inserter(names));
  std::erase(names, "");
  return names;
}

Resources compute_amounts(const Vm& vm, const KubeVirt& kubevirt) {
  Resources amounts{vm.requests, vm.limits};
  set_cpu(vm, kubevirt, amounts);
  set_memory(vm, kubevirt, amounts);
  const Quantity own_files = Quantity::from_value(kOwnFilesBytes);
  amounts.requests.set(kEphemeralStorage, vm.requests[kEphemeralStorage] + own_files);
  if (vm.limits.has(kEphemeralStorage)) amounts.limits.set(kEphemeralStorage, vm.limits[kEphemeralStorage] + own_files);
  ResourceList devices;
  for (const std::string& name : devices_of(vm, kubevirt)) devices.set(name, devices[name] + Quantity::from_value(1));
  amounts.requests.fill(devices);
  amounts.limits.fill(devices);
  return amounts;
}

// A helper container's CPU and then its memory. An empty amount is not stated.
using Size = std::array<const char*, 2>;

struct Helper {
  const char* type;  // in supportContainerResources
  Size requests;
  Size limits;
};

constexpr Helper kConsoleLog{"guest-console-log", {"5m", "35M"}, {"15m", "60M"}};
constexpr Helper kContainerDisk{"container-disk", {"1m", "1M"}, {"10m", "40M"}};
constexpr Helper kVirtiofs{"virtiofs", {"10m", "1M"}, {"100m", "80M"}};
constexpr Helper kAttachment{"hotplug-disk", {"10m", "2M"}, {"100m", "80M"}};

Resources helper_amounts(const Helper& helper, const KubeVirt& kubevirt, bool guaranteed) {
  const auto& all = kubevirt.settings().support_container_resources();
  const auto own = std::ranges::find(all, helper.type, &internal::v1::KubeVirt::SupportContainer::type);
  const v1::Resources& stated = own == all.end() ? v1::Resources::default_instance() : own->resources();
  const auto amounts_of = [](const StringMap& set, Size usual) {
    ResourceList amounts;
    for (const auto& [resource, text] : {std::pair{kCpu, usual[0]}, {kMemory, usual[1]}}) {
      if (const auto amount = parse_amount("", has_key(set, resource) ? lookup(set, resource) : text))
        amounts.set(resource, *amount);
    }
    return amounts;
  };
  const ResourceList limits = amounts_of(stated.limits(), helper.limits);
  return {guaranteed ? limits : amounts_of(stated.requests(), helper.requests), limits};
}

void fill_container(v1::Container& container, const std::string& name, Resources amounts) {
  container.set_name(name);
  amounts.requests.fill(amounts.limits);
  amounts.requests.write(*container.mutable_resources()->mutable_requests());
  amounts.limits.write(*container.mutable_resources()->mutable_limits());
}

void add_container_disks(const Vm& vm, const KubeVirt& kubevirt, v1::PodSpec& spec) {
  std::vector<std::string> names;
  for (const Vm::Object::Volume& volume : vm.spec().volumes()) {
    if (volume.has_container_disk()) names.push_back("volume" + volume.name());
  }
  if (vm.domain().firmware().kernel_boot().has_container()) names.emplace_back("volumekernel-boot-volume");
  const bool guaranteed = wants_guaranteed(vm);
  Resources amounts = helper_amounts(kContainerDisk, kubevirt, guaranteed);
  amounts.requests.set(kEphemeralStorage, Quantity::from_value(kOwnFilesBytes));
  const bool image_volumes = kubevirt.has_gate("ImageVolume", kubevirt.since(kubevirt_since::kBetaGatesOn));
  if (!image_volumes && !names.empty()) {
    const Helper copier{kContainerDisk.type, {"10m", "1M"}, {guaranteed ? "10m" : "100m", "40M"}};
    fill_container(*spec.add_init_containers(), "container-disk-binary", helper_amounts(copier, kubevirt, guaranteed));
  }
  for (const std::string& name : names) {
    fill_container(*spec.add_init_containers(), image_volumes ? name : name + "-init", amounts);
    if (!image_volumes) fill_container(*spec.add_containers(), name, amounts);
  }
}

}  // namespace

std::int64_t threads_of(const Vm& vm) { return vm.vcpus + vm.domain().io_threads().supplemental_pool_thread_count(); }

std::vector<std::string> network_devices_of(const Vm& vm, const KubeVirt& kubevirt) {
  std::vector<std::string> names;
  for (const std::string& network : networks_of(vm)) {
    const auto found = kubevirt.network_resources.find(network);
    if (found != kubevirt.network_resources.end() && !found->second.empty()) names.push_back(found->second);
  }
  return names;
}

std::vector<std::string> networks_of(const Vm& vm) {
  std::vector<std::string> names;
  for (const Vm::Object::Network& each : vm.spec().networks()) {
    const std::string& name = each.multus().network_name();
    if (each.has_multus())
      names.push_back(contains(name, "/") ? name : fmt::format("{}/{}", namespace_of(vm.object.metadata()), name));
  }
  return names;
}

bool is_kubevirts_container(std::string_view name) {
  return std::ranges::any_of(
      std::array{"compute", "guest-console-log", "container-disk-binary", "volume", "virtiofs-", "hook-sidecar-"},
      [&](const char* start) { return name.starts_with(start); });
}

void add_containers(const Vm& vm, const KubeVirt& kubevirt, v1::PodSpec& spec) {
  const Devices& devices = vm.domain().devices();
  const bool guaranteed = wants_guaranteed(vm);
  fill_container(*spec.add_containers(), "compute", compute_amounts(vm, kubevirt));
  const bool logs = devices.has_log_serial_console()
                        ? devices.log_serial_console()
                        : !kubevirt.settings().virtual_machine_options().has_disable_serial_console_log();
  if (logs && (!devices.has_autoattach_serial_console() || devices.autoattach_serial_console())) {
    const bool sidecar = kubevirt.since(kubevirt_since::kConsoleLogIsSidecar);
    v1::Container& log = sidecar ? *spec.add_init_containers() : *spec.add_containers();
    if (sidecar) log.set_restart_policy("Always");
    fill_container(log, "guest-console-log", helper_amounts(kConsoleLog, kubevirt, guaranteed));
  }
  add_container_disks(vm, kubevirt, spec);
  for (const Vm::Object::Named& each : devices.filesystems())
    fill_container(*spec.add_containers(), "virtiofs-" + each.name(), helper_amounts(kVirtiofs, kubevirt, guaranteed));
  std::size_t sidecars = vm.hook_sidecars;
  for (const auto* plugin : binding_plugins(vm, kubevirt)) sidecars += plugin->sidecar_image().empty() ? 0 : 1;
  const Helper sidecar{"sidecar", {"", ""}, guaranteed ? Size{"200m", "64M"} : Size{"", ""}};
  for (std::size_t index = 0; index < sidecars; ++index) {
    fill_container(*spec.add_containers(), fmt::format("hook-sidecar-{}", index),
                   helper_amounts(sidecar, kubevirt, guaranteed));
  }
}

void add_attachment_container(const KubeVirt& kubevirt, v1::PodSpec& spec) {
  fill_container(*spec.add_containers(), "hotplug-disk", helper_amounts(kAttachment, kubevirt, false));
}

}  // namespace headroom
