#include "kube/port_forward.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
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

std::string random_bytes(std::size_t count) {
  std::random_device random;
  std::string bytes(count, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

// A client masks its frames. The payload must be shorter than 126 bytes, which need no longer length.
std::string binary_frame(std::string payload) {
  const std::string mask = random_bytes(4);
  for (std::size_t index = 0; index < payload.size(); ++index)
    payload[index] = static_cast<char>(payload[index] ^ mask[index % 4]);
  return std::string{'\x82', static_cast<char>(0x80U | payload.size())} + mask + payload;
}

struct Frame {
  enum Kind { kContinuation = 0, kBinary = 2 };

  unsigned kind = 0;
  std::string_view payload;
};

// Takes a server's frame off the front of `bytes`, once all of it has come.
std::optional<Frame> take_frame(std::string_view& bytes) {
  const auto at = [&](std::size_t index) { return static_cast<unsigned char>(bytes[index]); };
  if (bytes.size() < 2) return std::nullopt;
  const std::size_t head = at(1) == 126 ? 4 : at(1) == 127 ? 10 : 2;
  if (bytes.size() < head) return std::nullopt;
  std::uint64_t length = head == 2 ? at(1) : 0;
  for (std::size_t index = 2; index < head; ++index) length = length << 8U | at(index);
  if (bytes.size() - head < length) return std::nullopt;
  const Frame frame{at(0) & 0x0FU, bytes.substr(head, length)};
  bytes.remove_prefix(head + length);
  return frame;
}

// Each message starts with its channel: 0 for the data, 1 for errors. Each channel starts with the port, in two bytes.
ApiReply exchange(const Connection& connection, std::string unread, const std::string& request) {
  std::array<std::string, 2> channels;
  const auto text_of = [&](std::size_t channel) {
    return std::string_view(channels.at(channel)).substr(std::min<std::size_t>(channels.at(channel).size(), 2));
  };
  std::size_t channel = 0;
  Status status = connection.send(binary_frame('\0' + request));
  for (std::string more; status && unread.size() + channels[0].size() < kMaxListBytes; unread += more) {
    std::string_view rest = unread;
    while (auto frame = take_frame(rest)) {
      if (frame->kind == Frame::kBinary && !frame->payload.empty()) {
        channel = frame->payload[0] == 0 ? 0 : 1;
        channels.at(channel) += frame->payload.substr(1);
      }
      if (frame->kind == Frame::kContinuation) channels.at(channel) += frame->payload;
    }
    unread.erase(0, unread.size() - rest.size());
    if (auto reply = parse_reply(text_of(0))) return *std::move(reply);
    if (!text_of(1).empty()) return {.body = printable(shorten(text_of(1), 300))};
    if (status = connection.receive().to(more); more.empty()) break;
  }
  return {.body = status ? "the port-forward ended before the reply did" : status.error().message};
}

}  // namespace

ApiReply get_through_port_forward(const Connection& connection, const std::string& upgrade, const std::string& path) {
  constexpr int kSwitchingProtocols = 101;
  Status status = connection.send(fmt::format(
      "{}Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {}\r\n"
      "Sec-WebSocket-Protocol: v4.channel.k8s.io\r\nOrigin: http://localhost\r\n\r\n",
      upgrade, absl::Base64Escape(random_bytes(16))));
  for (std::string text, more;
       status && (status = connection.receive().to(more)) && !more.empty() && text.size() < kMaxFileBytes;) {
    const auto reply = parse_reply(text += more);
    if (reply && reply->status != kSwitchingProtocols) return *reply;
    if (reply) return exchange(connection, reply->body, fmt::format("GET {} HTTP/1.0\r\n\r\n", path));
  }
  return {.body = status ? "the server closed the connection" : status.error().message};
}

}  // namespace headroom
