// Pods that have been through the filter, and are not bound yet.
#pragma once

#include <deque>
#include <memory>

#include "base/instant.h"
#include "extender/pod_facts.h"

namespace headroom {

// Nodes point to it, and let go once it is released.
struct Reservation {
  PodFacts pod;
  Uptime ends;
  bool nominated = false;  // the scheduler has said which node it goes to
  bool released = false;
};
using ReservationRef = std::shared_ptr<const Reservation>;

// One for each pod. When there are too many, the oldest ends.
class Reservations {
 public:
  ReservationRef add(Reservation reservation) {
    constexpr std::size_t kMostReservations = 128;
    if (reservations_.size() >= kMostReservations) release(reservations_.front()->pod.id);
    return reservations_.emplace_back(std::make_shared<Reservation>(std::move(reservation)));
  }
  // Null if the pod has none.
  const Reservation* find(std::uint64_t pod) const {
    const auto found = std::ranges::find(reservations_, pod, [](const auto& each) { return each->pod.id; });
    return found == reservations_.end() ? nullptr : found->get();
  }
  // False if it had none.
  bool release(std::uint64_t pod) {
    return release_if([&](const Reservation& each) { return each.pod.id == pod; });
  }
  void expire(Uptime now) {
    release_if([&](const Reservation& each) { return now > each.ends; });
  }

  // How often one has been released before an older one. Until that happens, a node need only look at its oldest.
  std::uint64_t overtakings() const { return overtakings_; }
  const std::deque<std::shared_ptr<Reservation>>& all() const { return reservations_; }

 private:
  template <class IsOver>
  bool release_if(IsOver is_over) {
    for (const auto& each : reservations_) each->released = is_over(*each);
    const auto is_released = [](const auto& each) { return each->released; };
    if (!std::ranges::is_partitioned(reservations_, is_released)) ++overtakings_;
    return std::erase_if(reservations_, is_released) > 0;
  }

  std::uint64_t overtakings_ = 0;
  std::deque<std::shared_ptr<Reservation>> reservations_;  // oldest first
};

}  // namespace headroom
