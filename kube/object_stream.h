// The objects in what `kubectl get -o yaml` or `-o json` printed: lists, single objects or several documents. No list
// is held whole. Pure.
#pragma once

#include "base/document/json.h"
#include "base/pieces.h"

namespace headroom {

// The kind is empty where neither an object nor its list names one.
using ObjectVisitor = std::function<Status(const std::string& kind, const Json& object)>;
// Hears of each list once it has ended.
using ListEnd = std::function<void(const std::string& kind)>;

// The error is `absent` for a text that holds nothing.
Status for_each_object(PeekedPieces& text, const ObjectVisitor& visit, const ListEnd& on_list = {});
Status for_each_object(std::string_view text, const ObjectVisitor& visit);

}  // namespace headroom
