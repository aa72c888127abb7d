// A fix's edits, as lines to run and as files. Headroom applies none of them.
#pragma once

#include "base/result.h"
#include "headroom/v1/fit.pb.h"

namespace headroom {

// With `manifest`, a workload's patch is applied to that file, and not to the cluster.
std::string command_for(const v1::Edit& edit, const std::string& manifest = "");
// Every fix that an answer holds, however deep, and each once.
std::vector<v1::Fix> fixes_in(const google::protobuf::Message& answer);
// Each edit becomes a file, and each fix a directory of them.
Status write_fixes(const google::protobuf::Message& answer, const std::string& directory);

}  // namespace headroom
