#include "analysis/fixes/search.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/fixes/edits.h"

namespace headroom {
namespace {

constexpr std::size_t kMostFixes = 3;
constexpr std::size_t kMostCauses = 6;
constexpr int kMostTrials = 80;

// Remedies that are applied together.
struct Path {
  std::vector<v1::Edit> edits() const {
    std::vector<v1::Edit> all;
    for (const Remedy& remedy : remedies) {
      for (const v1::Edit& edit : remedy.edits) add_edit(edit, all);
    }
    return all;
  }

  std::set<std::string> summaries() const {
    std::set<std::string> all;
    for (const Remedy& remedy : remedies) all.insert(remedy.summary);
    return all;
  }

  // The kinds of object that it edits. A second fix of the same kinds that only picks another node is no choice.
  std::string shape() const {
    std::string all;
    for (const Remedy& remedy : remedies)
      all += remedy.summary.substr(0, remedy.summary.find(' ')) + remedy.edits[0].kind();
    return all;
  }

  const Ask* ask = nullptr;
  std::vector<Remedy> remedies;
  int cost = 0;
};

v1::Fix fix_of(const Path& path, const Trial& trial) {
  v1::Fix fix;
  const auto add_side_effects = [&](const std::vector<std::string>& effects) {
    for (const std::string& each : effects) {
      if (std::ranges::count(fix.side_effects(), each) == 0) fix.add_side_effects(each);
    }
  };
  for (const Remedy& remedy : path.remedies) {
    fix.mutable_summary()->append(fix.summary().empty() ? "" : " ").append(remedy.summary);
    add_side_effects(remedy.side_effects);
  }
  add_side_effects(trial.side_effects);
  for (v1::Edit& edit : path.edits()) *fix.add_edits() = std::move(edit);
  return fix;
}

}  // namespace

// Depth first for each question, so that a pod with many causes gets one fix before the trials are spent on variants.
std::vector<v1::Fix> find_fixes(const std::vector<Ask>& questions) {
  std::multimap<int, std::pair<Path, Trial>> passed;
  for (const Ask& ask : questions) {
    std::vector<Path> open{{&ask}};
    for (int trials = kMostTrials / static_cast<int>(questions.size()); trials > 0 && !open.empty(); --trials) {
      const Path path = std::move(open.back());
      open.pop_back();
      Trial trial = ask(path.edits());
      if (trial.passes && !path.remedies.empty()) passed.emplace(path.cost, std::pair(path, trial));
      if (trial.passes || path.remedies.size() == kMostCauses) continue;
      std::ranges::stable_sort(trial.remedies, {}, &Remedy::disruption);
      for (auto remedy = trial.remedies.rbegin(); remedy != trial.remedies.rend(); ++remedy) {
        if (path.summaries().contains(remedy->summary)) continue;
        Path& next = open.emplace_back(path);
        const auto is_replaced = [&](const Remedy& each) {
          return !each.setting.empty() && each.setting == remedy->setting;
        };
        if (std::erase_if(next.remedies, is_replaced) == 0) next.cost += static_cast<int>(remedy->disruption);
        next.remedies.push_back(*remedy);
      }
    }
  }
  std::vector<v1::Fix> fixes;
  std::vector<const Path*> kept;
  for (const auto& [cost, found] : passed) {
    const Path& path = found.first;
    const bool adds_nothing = std::ranges::any_of(kept, [&](const Path* earlier) {
      return earlier->shape() == path.shape() || std::ranges::includes(path.summaries(), earlier->summaries());
    });
    if (adds_nothing || fixes.size() == kMostFixes) continue;
    kept.push_back(&path);
    fixes.push_back(fix_of(path, found.second));
  }
  return fixes;
}

std::vector<v1::Fix> led_by(const std::optional<std::string>& summary, std::vector<v1::Fix> fixes) {
  if (!summary) return fixes;
  fixes.emplace(fixes.begin())->set_summary(*summary);
  fixes.resize(std::min<std::size_t>(fixes.size(), kMostFixes));
  return fixes;
}

}  // namespace headroom
