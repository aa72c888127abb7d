// A value, or the source for lack of which it is unknown.
#pragma once

#include <string>
#include <variant>

#include "model/spellings.h"

namespace headroom {

enum class Source {
  kTopology,
  kKubelet,
  kConfigz,
  kCheckpoint,
  kMemoryCheckpoint,
  kDeviceCheckpoint,
  kPodResources,
  kCri,
  kCgroups,
  kPodList,
  kNode,
  kFilesystems,
  kGauges,
  kUsage,
  kVolumes,
  kAgent,  // its history, or its report on the Node
};
inline constexpr Spellings<Source, 16> kSourceNames{{"topology", "kubelet", "configz", "checkpoint", "memorycheckpoint",
                                                     "devicecheckpoint", "podresources", "cri", "cgroups", "pods",
                                                     "node", "filesystems", "memory", "usage", "volumes", "agent"}};

// "the CPU topology"
std::string source_in_words(Source source);
// "add topology.xml, from lstopo", for a node directory.
std::string how_to_supply(Source source);

struct Gap {
  // For people, where `text` is for programs.
  std::string in_words() const;
  std::string text() const { return kSourceNames[source] + ": " + detail; }

  Source source = Source::kAgent;
  std::string detail;
  // Otherwise it was left out, or is no part of this node: an answer may then go on, and say what it did not check.
  bool failed = false;
};

// A Known has no default and no unchecked access, so an unknown cannot pass for zero.
template <class T>
class Known {
 public:
  Known(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Known(Gap gap) : state_(std::in_place_index<1>, std::move(gap)) {}

  // Exactly one of these is null.
  const T* get() const { return std::get_if<0>(&state_); }
  T* get() { return std::get_if<0>(&state_); }
  const Gap* gap() const { return std::get_if<1>(&state_); }

  // Where it has been tested for. It throws if the value is unknown after all.
  const T& value() const { return std::get<0>(state_); }
  T& value() { return std::get<0>(state_); }

  bool failed() const { return gap() != nullptr && gap()->failed; }

 private:
  std::variant<T, Gap> state_;
};

}  // namespace headroom

// Names the value of a Known, or returns its gap to the caller.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define HEADROOM_NEED(name, known)                             \
  if (const ::headroom::Gap* gap = (known).gap()) return *gap; \
  const auto& name = (known).value()
// NOLINTEND(bugprone-macro-parentheses)
