#include "kube/port_forward.h"

#include <absl/strings/escaping.h>
#include <wslay/wslay.h>

#include <algorithm>
#include <memory>
#include <random>

#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

constexpr std::string_view kEndOfHead = "\r\n\r\n";

// Nothing until all of it has come.
std::optional<ApiReply> parse_reply(std::string_view text) {
  const std::size_t end = text.find(kEndOfHead);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string head = lower(text.substr(0, end));
  const std::string_view body = text.substr(end + kEndOfHead.size());
  if (std::ssize(body) < keyed_number(head, "content-length:")) return std::nullopt;
  const auto status = parse_int(split_once(split_once(head, ' ').second, ' ').first);
  return ApiReply{static_cast<int>(status.value_or(0)), std::string(body)};
}

void fill_randomly(std::uint8_t* bytes, std::size_t size) {
  std::random_device random;
  std::generate_n(bytes, size, [&] { return static_cast<std::uint8_t>(random()); });
}

// Each message starts with its channel: 0 for the data, 1 for errors. Each channel starts with the port, in two bytes.
class Channels {
 public:
  Channels(const Connection& connection, std::string unread) : connection_(connection), unread_(std::move(unread)) {
    const wslay_event_callbacks callbacks{.recv_callback = &on_receive,
                                          .send_callback = &on_send,
                                          .genmask_callback = &on_mask,
                                          .on_msg_recv_callback = &on_message};
    wslay_event_context_ptr context = nullptr;
    wslay_event_context_client_init(&context, &callbacks, this);
    context_.reset(context);
    wslay_event_config_set_max_recv_msg_length(context, kMaxFileBytes);
  }

  ApiReply exchange(const std::string& request) {
    const std::string bytes = '\0' + request;
    const wslay_event_msg message{WSLAY_BINARY_FRAME, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                  bytes.size()};
    wslay_event_queue_msg(context_.get(), &message);
    while (wslay_event_send(context_.get()) == 0 && wslay_event_recv(context_.get()) == 0 &&
           text_of(0).size() < kMaxListBytes) {
      if (auto reply = parse_reply(text_of(0))) return *std::move(reply);
      if (!text_of(1).empty()) return {.body = printable(shorten(text_of(1), 300))};
      if (const Status received = connection_.receive().to(unread_); !received)
        return {.body = received.error().message};
      if (unread_.empty()) break;
    }
    return {.body = "the port-forward ended before the reply did"};
  }

 private:
  std::string_view text_of(std::size_t channel) const {
    return std::string_view(channels_.at(channel)).substr(std::min<std::size_t>(channels_.at(channel).size(), 2));
  }

  static ssize_t on_receive(wslay_event_context_ptr context, std::uint8_t* buffer, std::size_t room, int /*flags*/,
                            void* self) {
    std::string& unread = static_cast<Channels*>(self)->unread_;
    const std::size_t size = unread.copy(reinterpret_cast<char*>(buffer), room);
    unread.erase(0, size);
    if (size == 0) wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
    return size > 0 ? static_cast<ssize_t>(size) : -1;
  }

  static ssize_t on_send(wslay_event_context_ptr context, const std::uint8_t* bytes, std::size_t size, int /*flags*/,
                         void* self) {
    if (static_cast<Channels*>(self)->connection_.send({reinterpret_cast<const char*>(bytes), size}))
      return static_cast<ssize_t>(size);
    wslay_event_set_error(context, WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
  }

  static int on_mask(wslay_event_context_ptr /*context*/, std::uint8_t* buffer, std::size_t size, void* /*self*/) {
    fill_randomly(buffer, size);
    return 0;
  }

  static void on_message(wslay_event_context_ptr /*context*/, const wslay_event_on_msg_recv_arg* message, void* self) {
    if (message->opcode != WSLAY_BINARY_FRAME || message->msg_length == 0 || message->msg[0] > 1) return;
    static_cast<Channels*>(self)
        ->channels_.at(message->msg[0])
        .append(reinterpret_cast<const char*>(message->msg) + 1, message->msg_length - 1);
  }

  const Connection& connection_;
  std::string unread_;
  std::array<std::string, 2> channels_;
  std::unique_ptr<wslay_event_context, decltype(&wslay_event_context_free)> context_{nullptr,
                                                                                     &wslay_event_context_free};
};

}  // namespace

ApiReply get_through_port_forward(const Connection& connection, const std::string& upgrade, const std::string& path) {
  constexpr int kSwitchingProtocols = 101;
  std::string nonce(16, '\0');
  fill_randomly(reinterpret_cast<std::uint8_t*>(nonce.data()), nonce.size());
  Status status = connection.send(fmt::format(
      "{}Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {}\r\n"
      "Sec-WebSocket-Protocol: v4.channel.k8s.io\r\nOrigin: http://localhost\r\n\r\n",
      upgrade, absl::Base64Escape(nonce)));
  for (std::string text, more;
       status && (status = connection.receive().to(more)) && !more.empty() && text.size() < kMaxFileBytes;) {
    const auto reply = parse_reply(text += more);
    if (reply && reply->status != kSwitchingProtocols) return *reply;
    if (reply) return Channels(connection, reply->body).exchange(fmt::format("GET {} HTTP/1.0\r\n\r\n", path));
  }
  return {.body = status ? "the server closed the connection" : status.error().message};
}

}  // namespace headroom
