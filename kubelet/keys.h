// Every key of a KubeletConfiguration, and the feature gates that bear on a node. None is ignored in silence.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace headroom {

struct KubeletKey {
  enum class Type {
    kSwitch,
    kWhole,
    kLong,
    kNumber,
    kText,
    kDuration,
    kTexts,
    kTextMap,
    kSwitchMap,
    kObject,
    kObjects
  };
  enum class Bearing {
    kModelled,
    kNoEffect,  // on whether the kubelet starts and its pods run, for any value that passes the key's rule
    kUnjudged,  // it rests on the host's files, the runtime or the network
    kSecret,    // the same, and its value may hold a credential
  };

  std::string_view name;
  Type type;
  Bearing bearing;
  // For a number, or a duration in seconds, "LEAST..MOST" with either left out; zero passes, as a value that is not
  // set. For a text its choices, and for an object its keys.
  std::string_view rule;
  std::string_view fallback;  // the default as JSON, where a comparison needs it
  int since = 0;
  std::string_view gate;  // that must be on for any value but the default
};

std::span<const KubeletKey> kubelet_keys();
// Null unless that release has it.
const KubeletKey* find_kubelet_key(std::string_view name, int minor);
// Empty if it looks like no slip for a key.
std::string_view likely_kubelet_key(std::string_view name);

// Each release is the first with that state, and 0 where the gate has not reached it.
struct FeatureGate {
  std::string_view name;
  int since = 0;
  int on_by_default = 0;
  int locked = 0;
  int removed = 0;
  bool is_judged = false;  // turning it on or off is modelled, or has no effect
};

// Null for a gate that is not listed, which is never taken to be harmless.
const FeatureGate* find_feature_gate(std::string_view name);
std::string_view likely_feature_gate(std::string_view name);

}  // namespace headroom
