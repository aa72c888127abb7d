// Fills a protobuf message from parsed JSON, by reflection. Internal to this folder.
#pragma once

#include <google/protobuf/message.h>
#include <simdjson.h>

#include <functional>
#include <optional>
#include <string>

#include "base/result.h"

namespace headroom {

// Visits what YAML's merge key "<<" brings in first, so that an object's own members win.
void for_each_member(simdjson::dom::element object,
                     const std::function<void(std::string_view, simdjson::dom::element)>& visit);

std::optional<std::string> scalar_text(simdjson::dom::element value);

Status decode_element(simdjson::dom::element value, google::protobuf::Message& message, bool refuse_unknown_keys,
                      std::size_t most_values);

}  // namespace headroom
