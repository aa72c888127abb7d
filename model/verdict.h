// The one rule that turns what is known, and what is not, into a verdict.
#pragma once

#include <string>
#include <vector>

namespace headroom {

// kFits is also SAFE, COMPLETES, OK and status 0. kRejected is also BREAKS and BLOCKED.
enum class Verdict { kFits, kAtRisk, kRejected, kUnknown };

struct Grounds {
  bool refused = false;  // for certain, or by Kubernetes' own word
  bool doubted = false;  // something that is not known could worsen the answer
  bool at_risk = false;
};

constexpr Verdict conclude(Grounds grounds) {
  return grounds.refused   ? Verdict::kRejected
         : grounds.doubted ? Verdict::kUnknown
         : grounds.at_risk ? Verdict::kAtRisk
                           : Verdict::kFits;
}

// Something that an answer does not know.
struct Caveat {
  // A caveat that could worsen the answer, which is then UNKNOWN.
  static Caveat doubt(std::string text) { return {std::move(text), true, ""}; }
  // A doubt about what the user left out on purpose. The verdict stands, and its line says "assuming that ...".
  static Caveat assumed(std::string assumption, std::string text) {
    return {std::move(text), true, std::move(assumption)};
  }
  // A caveat about something that the verdict makes no claim on.
  static Caveat aside(std::string text) { return {std::move(text), false, ""}; }

  bool is_doubt() const { return could_worsen && assumption.empty(); }

  std::string text;
  bool could_worsen = true;
  std::string assumption;
};

// An answer's caveats, each once, with the pods that it concerns.
class Caveats {
 public:
  void add(Caveat caveat, const std::string& subject = "");
  void add(const Caveats& others, const std::string& subject = "");
  void doubt(std::string text) { add(Caveat::doubt(std::move(text))); }
  void aside(std::string text) { add(Caveat::aside(std::move(text))); }

  std::vector<Caveat> all() const;
  bool doubted() const;

  // Fills the answer's `unknown`, `assumed` and `not_checked`.
  template <class Answer>
  void write(Answer& answer) const {
    for (const std::string& assumption : assumptions()) answer.add_assumed(assumption);
    for (const Caveat& each : all()) *(each.is_doubt() ? answer.add_unknown() : answer.add_not_checked()) = each.text;
  }
  std::vector<std::string> assumptions() const;

 private:
  struct Entry {
    Caveat caveat;
    std::vector<std::string> subjects;
  };

  std::vector<Entry> entries_;
};

}  // namespace headroom
