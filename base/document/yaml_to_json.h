// YAML as JSON text.
#pragma once

#include "base/pieces.h"

namespace headroom {

Error nested_too_deeply();

// Takes the JSON piece by piece, and hears where each document ends.
using JsonSink = std::function<Status(std::string_view json, bool ends_document)>;

// Empty documents are left out. Aliases are expanded within a limit.
Status yaml_to_json(PeekedPieces& yaml, const JsonSink& sink);

}  // namespace headroom
