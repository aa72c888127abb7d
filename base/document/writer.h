// JSON that is written without a protobuf message behind it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace headroom {

using JsonValue = nlohmann::json;

// On one line. Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const JsonValue& value) {
  return value.dump(-1, ' ', false, JsonValue::error_handler_t::replace);
}

}  // namespace headroom
