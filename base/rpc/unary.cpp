#include "base/rpc/unary.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/credentials.h>

#include <chrono>

#include "base/text.h"

namespace headroom {
namespace {

std::shared_ptr<grpc::Channel> open_channel(const std::string& path) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(16 << 20);  // as the kubelet
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomChannel("unix:" + path, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

void UnaryClient::use_socket(const std::string& path) {
  if (path != path_) channel_.reset();
  path_ = path;
}

Status UnaryClient::call(const std::string& method, const google::protobuf::MessageLite& request,
                         google::protobuf::MessageLite& reply) {
  using Message = google::protobuf::MessageLite;
  if (!channel_) channel_ = open_channel(path_);
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(kDeadlineSeconds));
  grpc::Status status;
  const auto pending =
      grpc::TemplatedGenericStub<Message, Message>(channel_).PrepareUnaryCall(&context, method, request, &queue);
  pending->StartCall();
  pending->Finish(&reply, &status, &status);
  void* tag = nullptr;
  bool finished = false;
  queue.Next(&tag, &finished);
  if (status.ok()) return {};

  const std::string name(base_name(method));
  const grpc::StatusCode code = status.error_code();
  // A new channel connects at once, where this one would wait out its back-off.
  if (code == grpc::UNAVAILABLE) {
    channel_.reset();
    return failure("{}: nothing answers on {}", name, printable(path_));
  }
  if (code == grpc::DEADLINE_EXCEEDED) return failure("{}: no answer within {} s", name, kDeadlineSeconds);
  return Error{fmt::format("{}: {}", name, printable(shorten(status.error_message(), 200))),
               code == grpc::NOT_FOUND || code == grpc::UNIMPLEMENTED};
}

}  // namespace headroom
