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
  // False if it had none.
  bool release(std::uint64_t pod) {
    return std::erase_if(reservations_, [&](const auto& each) { return each->released = each->pod.id == pod; }) > 0;
  }
  void expire(Uptime now) {
    std::erase_if(reservations_, [&](const auto& each) { return each->released = now > each->ends; });
  }

  const std::deque<std::shared_ptr<Reservation>>& all() const { return reservations_; }

 private:
  std::deque<std::shared_ptr<Reservation>> reservations_;  // oldest first
};

}  // namespace headroom
