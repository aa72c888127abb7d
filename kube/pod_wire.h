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

// A reply, read as it arrives. Each pod comes as `decode_listed_pod` would give it.
class PodListStream {
 public:
  explicit PodListStream(std::function<void(const v1::Pod&)> visit) : visit_(std::move(visit)) {}

  Status feed(std::string_view piece);
  Result<ListPage> finish() const;

 private:
  // Zero until the whole of the field has arrived.
  Result<std::size_t> read_field(std::string_view bytes);
  Status read_pod(std::string_view upstream);

  std::function<void(const v1::Pod&)> visit_;
  std::string pending_;
  std::string renumbered_;
  bool past_magic_ = false;
  std::int64_t left_in_list_ = 0;  // bytes; the envelope's own fields lie before and after the list
  std::optional<ListPage> page_;
};

// The fields of v1::Pod, at any depth, that no upstream field fills.
std::vector<std::string> fields_off_the_wire();

}  // namespace headroom
