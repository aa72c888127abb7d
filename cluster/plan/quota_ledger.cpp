#include "cluster/fixes/quota.h"
#include "cluster/plan/parts.h"
#include "cluster/scheduler/quotas.h"

namespace headroom {
namespace {

Quantity charge_of_stored(const StoredPod& stored, const Quota& quota, const QuotaKey& key) {
  const auto pod = Pod::parse(stored.object());
  return pod && quota_covers(quota, *pod) ? charge_of(*pod, key) : Quantity();
}

// One key of one quota, through a rollout.
struct QuotaCourse {
  QuotaCourse(const Quota& quota, const QuotaKey& key, Quantity used, Quantity charge, int wanted,
              const Rollout& rollout) {
    for (const StoredPod* each : rollout.removed_first) used = used - charge_of_stored(*each, quota, key);
    before.push_back(used);
    for (std::size_t index = 0; std::cmp_less(index, wanted); ++index) {
      const Quantity freed =
          index < rollout.replaced.size() ? charge_of_stored(*rollout.replaced[index], quota, key) : Quantity();
      before.push_back(before.back() + charge - freed);
    }
  }

  std::vector<Quantity> before;  // what is used before each new pod, and after the last
};

}  // namespace

int QuotaLedger::admit(const Pod& pod, int wanted, const Rollout& rollout, Obstacles& obstacles) {
  int allowed = wanted;
  std::vector<std::pair<Line*, QuotaCourse>> courses;
  for (const Quota& quota : cluster_.quotas) {
    for (const auto& [text, hard] : quota_covers(quota, pod) ? quota.hard : ResourceList()) {
      const auto key = parse_quota_key(text);
      if (!key) continue;
      const auto [entry, added] = lines_.try_emplace({&quota, text});
      Line& line = entry->second;
      if (added) line.used = used_of(cluster_, quota, text);
      const Quantity charge = charge_of(pod, *key);
      const std::vector<Quantity>& before =
          courses.emplace_back(&line, QuotaCourse(quota, *key, line.used, charge, wanted, rollout)).second.before;
      const bool unstated = leaves_unstated(pod, *key);
      int room = wanted;
      for (int index = wanted - 1; index >= 0; --index) {
        const Quantity then = before[static_cast<std::size_t>(index)] + charge;
        if (charge.positive()) line.peak = std::max(line.peak, then + line.refused);
        if (unstated || (charge.positive() && then > hard)) room = index;
      }
      if (room == wanted) continue;
      allowed = std::min(allowed, room);
      v1::Plan::Obstacle& obstacle = *obstacles.Add();
      obstacle.set_code("QuotaExceeded");
      obstacle.set_message(unstated
                               ? fmt::format("the quota {} demands {} of every container", quota.name, text)
                               : fmt::format("the quota {} has {} of {} left, and each pod needs {}", quota.name,
                                             std::max(hard - before.front(), Quantity()).str(), text, charge.str()));
    }
  }
  for (const auto& [line, course] : courses) {
    line->used = course.before[static_cast<std::size_t>(allowed)];
    line->refused += course.before.back() - line->used;
  }
  return allowed;
}

std::vector<v1::Fix> QuotaLedger::fixes() const {
  for (const Quota& quota : cluster_.quotas) {
    ResourceList needed;
    for (const auto& [text, hard] : quota.hard) {
      const auto line = lines_.find({&quota, text});
      if (line != lines_.end() && line->second.peak > hard) needed.set(text, line->second.peak);
    }
    if (needed.empty()) continue;
    return fixes_for_quota(quota, needed, [&](const Quota& raised) {
      return std::ranges::all_of(needed, [&](const auto& each) { return each.second <= raised.hard[each.first]; });
    });
  }
  return {};
}

}  // namespace headroom
