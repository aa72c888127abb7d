// One self-contained page, which presents an answer's JSON.
#pragma once

#include <google/protobuf/message.h>

namespace headroom {

// `answer` is a Report or a Fleet.
std::string html_page(const google::protobuf::Message& answer);

}  // namespace headroom
