// KubeVirt's objects, parsed once.
#pragma once

#include "headroom/internal/v1/cluster.pb.h"
#include "model/resources.h"
#include "model/version.h"

namespace headroom {

struct KubeVirt {
  KubeVirt() = default;
  explicit KubeVirt(internal::v1::KubeVirt source);

  const internal::v1::KubeVirt::Configuration& settings() const { return object.spec().configuration(); }
  // A release that is not known is taken for a current one.
  bool since(const Version& release) const { return !version || *version >= release; }

  internal::v1::KubeVirt object;
  std::optional<Version> version;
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
  ResourceList requests;
  ResourceList limits;
  std::int64_t vcpus = 1;
  Quantity guest_memory;
  Quantity plugged_memory;  // what the guest has now, where its status says
  Quantity empty_disks;
};

}  // namespace headroom
