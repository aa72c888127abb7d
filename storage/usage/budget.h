// Decides how much work may be done, and when a search for unexplained change is worth its cost.
#pragma once

#include <algorithm>
#include <cstdint>

#include "storage/usage/amount.h"

namespace headroom {

// Counts units of work. It starts full, and may be overdrawn.
class WorkBucket {
 public:
  void refill(double seconds, double per_second, double capacity) {
    capacity_ = capacity;
    spent_ = std::max(0.0, spent_ - seconds * per_second);
  }
  void spend(std::int64_t work) { spent_ += static_cast<double>(work); }
  std::int64_t available() const { return static_cast<std::int64_t>(capacity_ - spent_); }

 private:
  double capacity_ = 0;
  double spent_ = 0;
};

// Paces one kind of search. Drift is the change in statfs that nothing tracked accounts for. Programs that are not
// tracked cause it all the time, so the pacer learns its usual rate from the searches that failed to explain it.
// Usual drift is searched for at a low rate of work; unusual drift at once, for as long as the bucket lasts.
class SearchPacer {
 public:
  struct Limits {
    double routine_work_per_second = 0;
    double extra_work_per_second = 0;  // for unusual drift
    double burst_passes = 0;
  };

  void advance(double seconds, const Limits& limits);
  void add_drift(DiskAmount drift) {
    drift_ += drift;
    step_drift_bytes_ += drift.bytes;
  }

  // Takes a change that was found late off the drift. It never makes new drift: the change may be one that an
  // earlier pass gave up on.
  void explain(DiskAmount found);

  bool affordable() const { return !running_ && bucket_.available() >= pass_work_; }
  bool due() const;
  // True if a pass now would keep to the routine rate and come at least `min_seconds` after the last.
  bool routine_due(double min_seconds) const;

  void begin();
  void spend(std::int64_t work);
  void finish();

  // Says what a pass costs, where that is known without making one.
  void expect_work(std::int64_t work) { pass_work_ = work; }

  bool running() const { return running_; }
  DiskAmount drift() const { return drift_; }

 private:
  struct UsualDrift {
    double bytes_per_second = 0;
    double inodes_per_second = 0;
    double burst_bytes = 0;  // in one step
  };
  UsualDrift usual_drift() const;
  bool drift_is_unusual() const;

  Limits limits_;
  WorkBucket bucket_;
  bool running_ = false;
  std::int64_t pass_work_ = 0;
  std::int64_t running_work_ = 0;
  DiskAmount drift_;  // since the last pass began
  double drift_seconds_ = 0;
  std::int64_t step_drift_bytes_ = 0;
  DiskAmount sought_;  // what the last pass set out to find and nothing has explained
  double sought_seconds_ = 1;
  std::int64_t sought_burst_bytes_ = 0;
  UsualDrift earlier_;
};

}  // namespace headroom
