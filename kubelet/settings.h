// The kubelet's settings as a whole, by the table of its keys: what it would refuse, and what cannot be judged. Pure.
#pragma once

#include "base/document/json.h"
#include "base/document/writer.h"
#include "headroom/v1/snapshot.pb.h"
#include "model/verdict.h"

namespace headroom {

// An object, whatever the document is. YAML's merge keys and its other spellings of true and false are resolved.
JsonValue settings_in(const Json& document);
// What its main file and its drop-ins state, but for values that may hold a credential. Null where that was not
// recorded.
JsonValue stated_settings(const v1::Kubelet& kubelet);
// Adds a file's settings to the record, and its unknown keys to theirs.
void record_settings(const Json& document, bool is_drop_in, int minor, v1::Kubelet& kubelet);
// "reservedSystemCpus (did you mean reservedSystemCPUs?)"
std::string describe_unknown_key(const std::string& name, int minor);

struct SettingsChange {
  // The first of them with which the kubelet would not start. A fault that `before` has too is none, since that kubelet
  // runs.
  Status check() const;
  // For each change whose outcome Headroom cannot tell.
  Caveats doubts() const;

  JsonValue before;
  JsonValue after;
  int minor = 0;
  bool before_has_defaults = false;    // as /configz gives them
  bool ignores_unknown_gates = false;  // as OpenShift's kubelet does
};

}  // namespace headroom
