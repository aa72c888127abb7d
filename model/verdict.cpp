#include "model/verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace headroom {

void Caveats::add(Caveat caveat, const std::string& subject) {
  auto entry = std::ranges::find(entries_, caveat.text, [](const Entry& each) { return each.caveat.text; });
  if (entry == entries_.end()) entry = entries_.insert(entry, {std::move(caveat), {}});
  if (!subject.empty() && (entry->subjects.empty() || entry->subjects.back() != subject))
    entry->subjects.push_back(subject);
}

void Caveats::add(const Caveats& others, const std::string& subject) {
  for (Caveat& each : others.all()) add(std::move(each), subject);
}

std::vector<Caveat> Caveats::all() const {
  std::vector<Caveat> caveats;
  for (const auto& [caveat, subjects] : entries_) {
    caveats.push_back(caveat);
    if (!subjects.empty()) caveats.back().text = fmt::format("for {}, {}", join_some(subjects, 3), caveat.text);
  }
  return caveats;
}

bool Caveats::doubted() const { return std::ranges::any_of(entries_, &Caveat::is_doubt, &Entry::caveat); }

std::vector<std::string> Caveats::assumptions() const {
  std::vector<std::string> distinct;
  for (const Entry& each : entries_) {
    const std::string& assumption = each.caveat.assumption;
    if (!assumption.empty() && std::ranges::count(distinct, assumption) == 0) distinct.push_back(assumption);
  }
  return distinct;
}

}  // namespace headroom
