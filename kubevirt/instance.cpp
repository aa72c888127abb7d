#include "kubevirt/instance.h"

#include <cmath>

#include "base/text.h"
#include "kubevirt/releases.h"

namespace headroom {
namespace {

using internal::v1::Instancetype;
using internal::v1::Preference;
using Domain = Vm::Object::Domain;

void add_default_interface(Vm::Object::Spec& spec) {
  Vm::Object::Devices& devices = *spec.mutable_domain()->mutable_devices();
  if (spec.networks().empty() && devices.interfaces().empty() &&
      (!devices.has_autoattach_pod_interface() || devices.autoattach_pod_interface()))
    devices.add_interfaces();
}

void add_cpu_feature(const Vm::Object::CpuFeature& feature, Domain& domain) {
  if (std::ranges::count(domain.cpu().features(), feature.name(), &Vm::Object::CpuFeature::name) == 0)
    *domain.mutable_cpu()->add_features() = feature;
}

Status apply_size(const Instancetype& type, Domain& domain) {
  Vm::Object::Cpu& cpu = *domain.mutable_cpu();
  if (cpu.sockets() + cpu.cores() + cpu.threads() > 0 || !domain.memory().guest().empty() ||
      std::ranges::any_of(std::array{kCpu, kMemory}, [&](std::string_view resource) {
        return has_key(domain.resources().requests(), resource) || has_key(domain.resources().limits(), resource);
      }))
    return failure("the VM states CPUs or memory beside its instancetype, which KubeVirt refuses");
  if (!type.cpu().model().empty() && !cpu.model().empty())
    return failure("both the VM and its instancetype state a CPU model, which KubeVirt refuses");
  // A preference only shares them out between sockets, cores and threads.
  cpu.set_sockets(type.cpu().guest());
  if (!type.cpu().model().empty()) cpu.set_model(type.cpu().model());
  if (type.cpu().dedicated_cpu_placement()) cpu.set_dedicated_cpu_placement(true);
  if (type.cpu().isolate_emulator_thread()) cpu.set_isolate_emulator_thread(true);
  if (type.cpu().has_realtime()) cpu.mutable_realtime();
  domain.mutable_memory()->set_guest(type.memory().guest());
  if (type.memory().has_hugepages()) *domain.mutable_memory()->mutable_hugepages() = type.memory().hugepages();
  if (const int percent = std::min(type.memory().overcommit_percent(), 100); percent > 0) {
    const auto guest = parse_amount("the instancetype's memory.guest", type.memory().guest());
    if (!guest) return guest.error();
    // KubeVirt works this out in single precision.
    const float request = static_cast<float>(guest->value()) * (1 - static_cast<float>(percent) / 100);
    (*domain.mutable_resources()->mutable_requests())["memory"] = fmt::format("{:.0f}", std::floor(request));
  }
  return {};
}

// A VM with no instancetype must have the required CPUs on the preferred axis.
Status check_preference(const Preference& preference, const Instancetype* instancetype, const Domain& domain) {
  const Vm::Object::Cpu& cpu = domain.cpu();
  const std::string axis = replace_all(lower(preference.cpu().topology()), "prefer", "");
  const std::int64_t all = std::int64_t{std::max(cpu.sockets(), 1U)} * std::max(cpu.cores(), 1U);
  const std::int64_t cpus = instancetype != nullptr ? instancetype->cpu().guest()
                            : axis == "cores"       ? cpu.cores()
                            : axis == "threads"     ? cpu.threads()
                            : axis == "spread" || axis == "any"
                                ? std::min<std::int64_t>(all, INT32_MAX) * std::max(cpu.threads(), 1U)
                                : cpu.sockets();
  const Preference::Requirements& least = preference.requirements();
  if (parse_int(least.cpu().guest()) > cpus)
    return failure(
        "the VM's preference requires {} CPUs, and the VM has {} {}, which KubeVirt refuses", least.cpu().guest(), cpus,
        instancetype != nullptr || axis == "spread" || axis == "any" ? "in all"
                                                                     : "as " + (axis.empty() ? "sockets" : axis));
  if (Quantity::parse(least.memory().guest()) > Quantity::parse(domain.memory().guest()))
    return failure("the VM's preference requires {} of guest memory, more than it has, which KubeVirt refuses",
                   printable(least.memory().guest()));
  if (instancetype == nullptr || axis != "spread" || cpus == 1) return {};
  const Preference::Cpu::Spread& spread = preference.cpu().spread_options();
  const std::uint32_t stated = spread.ratio() > 0 ? spread.ratio() : preference.prefer_spread_socket_to_core_ratio();
  const std::int64_t step = std::int64_t{stated > 0 ? stated : 2} * (spread.across() == "SocketsCoresThreads" ? 2 : 1);
  return cpus % step == 0
             ? Status()
             : failure("the VM's preference spreads its {} vCPUs in groups of {}, which KubeVirt refuses", cpus, step);
}

void apply_preference(const Preference& preference, Vm::Object::Spec& spec) {
  Domain& domain = *spec.mutable_domain();
  const Preference::Devices& liked = preference.devices();
  Vm::Object::Devices& devices = *domain.mutable_devices();
  if (liked.has_graphics_device() && !devices.has_autoattach_graphics_device())
    devices.set_autoattach_graphics_device(liked.graphics_device());
  if (liked.has_serial_console() && !devices.has_autoattach_serial_console())
    devices.set_autoattach_serial_console(liked.serial_console());
  if (liked.has_pod_interface() && !devices.has_autoattach_pod_interface())
    devices.set_autoattach_pod_interface(liked.pod_interface());
  if (liked.has_tpm() && !devices.has_tpm()) *devices.mutable_tpm() = liked.tpm();
  add_default_interface(spec);
  for (Vm::Object::Interface& each : *devices.mutable_interfaces()) {
    if (each.model().empty()) each.set_model(liked.interface_model());
  }
  for (const Vm::Object::CpuFeature& each : preference.cpu().features()) add_cpu_feature(each, domain);
  const auto& hyperv = preference.features().preferred_hyperv();
  domain.mutable_features()->mutable_hyperv()->insert(hyperv.begin(), hyperv.end());
  if (domain.machine().type().empty())
    domain.mutable_machine()->set_type(preference.machine().preferred_machine_type());
  if (spec.architecture().empty()) spec.set_architecture(preference.preferred_architecture());
  if (preference.has_preferred_launch_security() && !domain.has_launch_security())
    *domain.mutable_launch_security() = preference.preferred_launch_security();
}

std::string default_machine_type(const std::string& architecture, const KubeVirt& kubevirt) {
  if (!kubevirt.settings().machine_type().empty()) return kubevirt.settings().machine_type();
  const auto& all = kubevirt.settings().architecture_configuration();
  const auto stated_or = [](const auto& one, const char* usual) {
    return one.machine_type().empty() ? usual : one.machine_type();
  };
  if (architecture == "arm64") return stated_or(all.arm64(), "virt");
  return architecture == "s390x" ? stated_or(all.s390x(), "s390-ccw-virtio") : stated_or(all.amd64(), "q35");
}

void add_hyperv_dependencies(Domain& domain) {
  const auto wants = [&](const char* name) {
    const auto found = domain.features().hyperv().find(name);
    return found != domain.features().hyperv().end() && is_enabled(found->second);
  };
  for (const auto& [feature, needed] :
       {std::pair{"synictimer", "synic"}, {"synic", "vpindex"}, {"tlbflush", "vpindex"}, {"ipi", "vpindex"}}) {
    if (wants(feature)) (*domain.mutable_features()->mutable_hyperv())[needed].set_enabled(true);
  }
  Vm::Object::CpuFeature vmx;
  vmx.set_name("vmx");
  if (wants("evmcs")) add_cpu_feature(vmx, domain);
}

}  // namespace

bool is_enabled(const Vm::Object::Option& option) { return !option.has_enabled() || option.enabled(); }

Status expand_vm(const Instancetype* instancetype, const Preference* preference, Vm::Object& vm) {
  Vm::Object::Spec& spec = *vm.mutable_spec();
  StringMap& annotations = *vm.mutable_metadata()->mutable_annotations();
  if (instancetype != nullptr) {
    Domain& domain = *spec.mutable_domain();
    HEADROOM_TRY(apply_size(*instancetype, domain));
    domain.mutable_devices()->mutable_gpus()->MergeFrom(instancetype->gpus());
    domain.mutable_devices()->mutable_host_devices()->MergeFrom(instancetype->host_devices());
    if (instancetype->has_io_threads()) *domain.mutable_io_threads() = instancetype->io_threads();
    if (instancetype->has_launch_security()) *domain.mutable_launch_security() = instancetype->launch_security();
    if (!instancetype->scheduler_name().empty()) spec.set_scheduler_name(instancetype->scheduler_name());
    if (!spec.node_selector().empty() && !instancetype->node_selector().empty())
      return failure("both the VM and its instancetype have a nodeSelector, which KubeVirt refuses");
    spec.mutable_node_selector()->insert(instancetype->node_selector().begin(), instancetype->node_selector().end());
    annotations.insert(instancetype->annotations().begin(), instancetype->annotations().end());
  }
  if (preference == nullptr) return {};
  HEADROOM_TRY(check_preference(*preference, instancetype, spec.domain()));
  apply_preference(*preference, spec);
  annotations.insert(preference->annotations().begin(), preference->annotations().end());
  return {};
}

Quantity guest_request_of(const Vm& vm, const KubeVirt& kubevirt) {
  if (vm.requests[kMemory].positive()) return vm.requests[kMemory];
  if (vm.limits[kMemory].positive()) return vm.limits[kMemory];
  const int overcommit = kubevirt.settings().developer_configuration().memory_overcommit();
  if (overcommit <= 0) return vm.guest_memory;
  const Quantity::Wide request = Quantity::Wide{vm.guest_memory.value()} * 100 / overcommit;
  return Quantity::from_value(static_cast<std::int64_t>(std::min<Quantity::Wide>(request, INT64_MAX)), true);
}

Result<Vm> with_vm_defaults(Vm vm, const KubeVirt& kubevirt) {
  Vm::Object::Spec& spec = *vm.object.mutable_spec();
  Domain& domain = *spec.mutable_domain();
  const auto& settings = kubevirt.settings();
  if (spec.architecture().empty()) spec.set_architecture(kubevirt.object.status().default_architecture());
  if (spec.architecture().empty()) spec.set_architecture("amd64");
  if (domain.machine().type().empty())
    domain.mutable_machine()->set_type(default_machine_type(spec.architecture(), kubevirt));
  if (domain.cpu().model().empty())
    domain.mutable_cpu()->set_model(spec.architecture() == "arm64" ? "host-passthrough" : settings.cpu_model());
  add_default_interface(spec);
  add_hyperv_dependencies(domain);

  StringMap& requests = *domain.mutable_resources()->mutable_requests();
  if (!kubevirt.since(kubevirt_since::kMemoryRequestNotStored))
    requests["memory"] = guest_request_of(vm, kubevirt).str();
  // KubeVirt takes 100m, its old default, for no setting.
  if (const auto cpu = Quantity::parse(settings.cpu_request());
      cpu && cpu->millis() != 100 && !vm.requests.has(kCpu) && !domain.cpu().dedicated_cpu_placement())
    requests["cpu"] = cpu->str();
  if (has_key(kubevirt.object.metadata().annotations(), kEvenParityAnnotation) && kubevirt.has_gate("AlignCPUs"))
    (*vm.object.mutable_metadata()->mutable_annotations())[std::string(kEvenParityAnnotation)];
  auto defaulted = Vm::parse(std::move(vm.object));
  if (defaulted) defaulted->hook_sidecars = vm.hook_sidecars;
  return defaulted;
}

}  // namespace headroom
