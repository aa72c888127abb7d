// The search for fixes. No other code makes a Fix, so every one has been tried.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "headroom/v1/fit.pb.h"

namespace headroom {

// In rising order of what it costs to carry out, and of what it can disturb.
enum class Disruption { kWorkload = 2, kNode = 3, kPolicy = 4, kKubelet = 5, kOtherPods = 6 };

// A candidate for one cause. It promises nothing.
struct Remedy {
  Disruption disruption = Disruption::kWorkload;
  std::string summary;
  std::vector<v1::Edit> edits;
  std::vector<std::string> side_effects;
  std::string setting;  // where it names one, it takes the place of an earlier remedy for the same
};

// What comes of the question once edits are applied to a copy of its facts.
struct Trial {
  bool passes = false;
  std::vector<Remedy> remedies;           // otherwise, those for the first cause that is left
  std::vector<std::string> side_effects;  // that only the trial shows
};
using Ask = std::function<Trial(const std::vector<v1::Edit>&)>;

// Up to three, the least disruptive first. Each of `questions` is one way to pass, such as one node.
std::vector<v1::Fix> find_fixes(const std::vector<Ask>& questions);

// Puts first a fix that comes with no edits, since it takes nothing from any workload.
std::vector<v1::Fix> led_by(const std::optional<std::string>& summary, std::vector<v1::Fix> fixes);

// Gives an answer its `fixes`, and its `fix` if there are any.
template <class Answer>
void set_fixes(const std::vector<v1::Fix>& fixes, Answer& answer) {
  answer.mutable_fixes()->Assign(fixes.begin(), fixes.end());
  if (!fixes.empty()) answer.set_fix(fixes.front().summary());
}

}  // namespace headroom
