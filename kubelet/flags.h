// The kubelet's command line. Pure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/document/writer.h"
#include "base/result.h"

namespace headroom {

// /proc/PID/cmdline, or a line as a shell or a unit file has it: quotes, comments and continued lines.
Result<std::vector<std::string>> split_command_line(std::string_view text);

class KubeletFlags {
 public:
  KubeletFlags() = default;
  explicit KubeletFlags(const std::vector<std::string>& arguments);

  bool has(const std::string& name) const { return values_.contains(name); }
  // The last value of a flag, named without its dashes. Empty if it was not given.
  std::string value(const std::string& name) const;
  // The KubeletConfiguration fields that the flags set.
  Result<JsonValue> settings() const;
  // The flags that set none of these fields, but for the few that bear on no verdict.
  std::vector<std::string> other_names() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace headroom
