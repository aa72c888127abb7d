// Single calls to a gRPC server on a Unix socket, without generated stubs.
#pragma once

#include <google/protobuf/message_lite.h>

#include <memory>
#include <string>

#include "base/result.h"

namespace grpc {
class Channel;
}

namespace headroom {

class UnaryClient {
 public:
  static constexpr int kDeadlineSeconds = 3;

  // The path as this process sees it. Naming the same socket again keeps the connection.
  void use_socket(const std::string& path);
  // NOT_FOUND and UNIMPLEMENTED give an `absent` error.
  Status call(const std::string& method, const google::protobuf::MessageLite& request,
              google::protobuf::MessageLite& reply);

 private:
  std::string path_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace headroom
