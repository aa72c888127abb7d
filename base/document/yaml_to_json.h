// YAML as JSON text. Internal to this folder.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace headroom {

Error nested_too_deeply();

// One JSON text for each document. Aliases are expanded within a limit.
Result<std::vector<std::string>> yaml_to_json(std::string_view yaml);

}  // namespace headroom
