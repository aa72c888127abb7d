// The questions that are asked once about a sandbox or a container. Internal to this folder.
#pragma once

#include "base/mountinfo.h"
#include "cri/reader.h"

namespace headroom {

inline const std::string kRuntimeService = "/runtime.v1.RuntimeService/";
inline const std::string kImageService = "/runtime.v1.ImageService/";

Status inspect_sandbox(UnaryClient& client, const std::string& id, RuntimeSandbox& sandbox);
Status inspect_container(UnaryClient& client, const HostRoot& root, const std::vector<Mount>& host_mounts,
                         const std::string& id, RuntimeContainer& container);
std::optional<RuntimeContainer::Layer> ask_layer_size(UnaryClient& client, const std::string& id);

}  // namespace headroom
