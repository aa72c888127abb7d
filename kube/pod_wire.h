// Lists of pods in the API server's protobuf encoding, which costs the server a third of what JSON does. Pure.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "headroom/v1/objects.pb.h"

namespace headroom {

struct ListPage {
  std::string resource_version;
  std::string next;  // the token of the next page, if there is one
};

bool is_protobuf(std::string_view reply);
// Each pod comes as `decode_listed_pod` would give it.
Result<ListPage> read_pod_page(std::string_view reply, const std::function<void(const v1::Pod&)>& visit);
// The fields of v1::Pod, at any depth, that no upstream field fills.
std::vector<std::string> fields_off_the_wire();

}  // namespace headroom
