// The Device Manager, during one pod's admission.
#pragma once

#include "analysis/admission/reasons.h"
#include "analysis/admission/topology_manager.h"
#include "model/pod.h"

namespace headroom {

class DeviceManager {
 public:
  DeviceManager(DevicePool pool, const Machine& machine, int minor)
      : pool_(std::move(pool)), reusable_(pool_.size()), machine_(&machine), minor_(minor) {}

  bool manages(std::string_view resource) const;
  // Nothing where none of its devices has a place. They point into `resource`.
  std::optional<Hints> hints(std::string_view resource, int count, MaskSearch& search) const;
  // Whether unhealthy devices, whose place is unknown, could make a narrower mask the preferred one.
  bool hides_devices(std::string_view resource) const;

  std::optional<Reason> refusal(const Container& container, const std::string& resource, int count) const;
  // The kubelet picks at random among equally good devices. Gives the states that can follow, up to `most`.
  std::vector<DeviceManager> allocate(const Container& container, std::string_view resource, int count,
                                      const Affinity& affinity, std::size_t most) const;

  const DevicePool& left() const { return pool_; }

 private:
  struct Offer {
    int rank = 0;  // lower ones are used up first
    std::size_t group = 0;
    int count = 0;
  };
  void deal(std::span<const Offer> offers, int count, bool hands_on, std::size_t most,
            std::vector<DeviceManager>& states) const;

  DevicePool pool_;
  std::vector<int> reusable_;  // by group, from plain init containers
  const Machine* machine_;
  int minor_;
};

}  // namespace headroom
