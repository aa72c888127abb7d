// Pods that have been through the filter, and are not bound yet.
#pragma once

#include <deque>
#include <memory>

#include "base/instant.h"
#include "extender/pod_facts.h"

namespace headroom {

// Nodes point to it, and let go once it is released.
struct Claim {
  PodFacts pod;
  Uptime ends;
  bool nominated = false;  // the scheduler has said which node it goes to
  bool released = false;
};
using ClaimRef = std::shared_ptr<const Claim>;

// One for each pod. When there are too many, the oldest ends.
class Claims {
 public:
  ClaimRef add(Claim claim) {
    constexpr std::size_t kMostClaims = 128;
    if (claims_.size() >= kMostClaims) release(claims_.front()->pod.id);
    return claims_.emplace_back(std::make_shared<Claim>(std::move(claim)));
  }
  // False if it had none.
  bool release(std::uint64_t pod) {
    return std::erase_if(claims_, [&](const auto& each) { return each->released = each->pod.id == pod; }) > 0;
  }
  void expire(Uptime now) {
    std::erase_if(claims_, [&](const auto& each) { return each->released = now > each->ends; });
  }

  const std::deque<std::shared_ptr<Claim>>& all() const { return claims_; }

 private:
  std::deque<std::shared_ptr<Claim>> claims_;  // oldest first
};

}  // namespace headroom
