// KubeVirt's objects, parsed once.
#pragma once

#include "headroom/internal/v1/cluster.pb.h"
#include "model/resources.h"
#include "model/version.h"

namespace headroom {

inline constexpr std::string_view kEvenParityAnnotation = "alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity";
inline constexpr std::string_view kHookSidecarsAnnotation = "hooks.kubevirt.io/hookSidecars";

// An installation, and the objects that its VMs refer to.
struct KubeVirt {
  void configure(internal::v1::KubeVirt source);

  const internal::v1::KubeVirt::Configuration& settings() const { return object.spec().configuration(); }
  // A release that is not known is taken for a current one.
  bool since(const Version& release) const { return !version || *version >= release; }
  bool has_gate(std::string_view gate, bool by_default = false) const;

  internal::v1::KubeVirt object;
  std::optional<Version> version;
  // By "namespace/name". Those of the cluster have an empty namespace.
  std::map<std::string, internal::v1::Instancetype> instancetypes;
  std::map<std::string, internal::v1::Preference> preferences;
  std::map<std::string, std::string> network_resources;  // of NetworkAttachmentDefinitions; empty for one with none
};

// A VirtualMachineInstance.
struct Vm {
  using Object = internal::v1::VirtualMachineInstance;
  static Result<Vm> parse(Object source);

  const Object::Spec& spec() const { return object.spec(); }
  const Object::Domain& domain() const { return object.spec().domain(); }
  // Empty unless a migration is under way.
  std::string_view migrating_to() const;

  Object object;
  ResourceList requests;  // as stated, but for a CPU request that defaults to the limit
  ResourceList limits;
  std::int64_t vcpus = 1;
  Quantity guest_memory;
  Quantity added_overhead;
  Quantity empty_disks;
  std::size_t hook_sidecars = 0;
};

}  // namespace headroom
