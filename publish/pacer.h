// Which write to the API server is due next. Pure.
#pragma once

#include <deque>
#include <random>

#include "publish/publication.h"

namespace headroom {

class Pacer {
 public:
  explicit Pacer(unsigned seed) : random_(seed) {}

  // Earlier ones go first.
  void add(std::unique_ptr<Publication> publication) { lanes_.push_back({std::move(publication)}); }

  void update(const Analysis& sample);
  // Report the outcome before asking again.
  std::optional<ApiRequest> next(const v1::Node& node, Now now);
  Status finish(const ApiReply& reply, Uptime now);
  // When a write that is held back may go, if that is before `latest`.
  Uptime next_turn(Uptime now, Uptime latest) const;

 private:
  struct Lane {
    std::unique_ptr<Publication> publication;
    Uptime not_before;
    int failures = 0;
  };

  std::minstd_rand random_;
  std::vector<Lane> lanes_;
  bool has_sample_ = false;
  std::deque<Uptime> recent_writes_;
  std::size_t sending_ = 0;
};

}  // namespace headroom
