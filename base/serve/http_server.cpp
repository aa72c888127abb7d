#include "base/serve/http_server.h"

#include <microhttpd.h>
#include <netdb.h>

#include <algorithm>
#include <list>

#include "base/text.h"

namespace headroom {
namespace {

// Past this many, the one that has gone longest without an answer is closed, so a probe always finds room.
constexpr std::size_t kMostConnections = 32;

class RunningHttpServer final : public HttpServer {
 public:
  RunningHttpServer(Options options, Handler handler) : options_(std::move(options)), handler_(std::move(handler)) {}
  RunningHttpServer(const RunningHttpServer&) = delete;
  RunningHttpServer& operator=(const RunningHttpServer&) = delete;
  ~RunningHttpServer() override {
    if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
  }

  bool listen(std::string host, const std::string& port) {
    if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
    addrinfo* found = nullptr;
    const addrinfo wanted{.ai_socktype = SOCK_STREAM};
    if (::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) return false;
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> address(found, &freeaddrinfo);
    const bool tls = !options_.key_pem.empty();
    const unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | (tls ? MHD_USE_TLS : 0) |
                           (address->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0);
    daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, on_request, this, MHD_OPTION_SOCK_ADDR, address->ai_addr,
                               MHD_OPTION_CONNECTION_TIMEOUT, 120U, MHD_OPTION_CONNECTION_LIMIT, 256U,
                               MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,
                               tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, options_.key_pem.c_str(),
                               MHD_OPTION_HTTPS_MEM_CERT, options_.certificate_pem.c_str(), MHD_OPTION_END);
    return daemon_ != nullptr;
  }

 private:
  struct Client {
    MHD_Connection* connection = nullptr;
    std::string body;
  };

  std::list<Client>::iterator find(MHD_Connection* connection) {
    return std::ranges::find(clients_, connection, &Client::connection);
  }

  void drop(std::list<Client>::iterator client) {
    ::shutdown(MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, SHUT_RDWR);
    clients_.erase(client);
  }

  static void on_connection(void* self, MHD_Connection* connection, void** /*context*/,
                            MHD_ConnectionNotificationCode code) {
    auto& server = *static_cast<RunningHttpServer*>(self);
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
      std::erase_if(server.clients_, [&](const Client& each) { return each.connection == connection; });
      return;
    }
    server.clients_.push_back({connection});
    if (server.clients_.size() > kMostConnections) server.drop(server.clients_.begin());
  }

  static MHD_Result send(MHD_Connection* connection, const HttpReply& reply) {
    const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
        MHD_create_response_from_buffer(reply.body.size(), const_cast<char*>(reply.body.data()), MHD_RESPMEM_MUST_COPY),
        &MHD_destroy_response);
    MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE, reply.content_type);
    return MHD_queue_response(connection, static_cast<unsigned>(reply.status), response.get());
  }

  // The bodies that are arriving share one limit, which the oldest give way to.
  bool make_room(const Client& client, std::size_t more) {
    if (client.body.size() + more > options_.most_body_bytes) return false;
    std::size_t held = more;
    for (const Client& each : clients_) held += each.body.size();
    for (auto other = clients_.begin(); other != clients_.end() && held > 2 * options_.most_body_bytes;) {
      const auto at = other++;
      if (&*at == &client || at->body.empty()) continue;
      held -= at->body.size();
      drop(at);
    }
    return true;
  }

  // Called once for the headers, once for each piece of the body, and once at its end.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char* /*version*/, const char* piece, std::size_t* size, void** begun) {
    auto& server = *static_cast<RunningHttpServer*>(self);
    const auto client = server.find(connection);
    if (client == server.clients_.end()) return MHD_NO;
    if (std::exchange(*begun, self) == nullptr) {
      const char* length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
      const bool too_large =
          length != nullptr && std::cmp_greater(parse_int(length).value_or(0), server.options_.most_body_bytes);
      return too_large ? send(connection,
                              {413, fmt::format("the limit of a body is {} bytes\n", server.options_.most_body_bytes)})
                       : MHD_YES;
    }
    if (*size > 0) {
      if (!server.make_room(*client, *size)) return MHD_NO;
      client->body.append(piece, std::exchange(*size, 0));
      return MHD_YES;
    }
    server.clients_.splice(server.clients_.end(), server.clients_, client);
    return send(connection, server.handler_({method, path, std::exchange(client->body, {})}));
  }

  Options options_;
  Handler handler_;
  std::list<Client> clients_;  // the longest unanswered first
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(Options options, Handler handler) {
  const std::string address = options.address;
  const std::string host = address.substr(0, address.rfind(':'));
  const std::string port = address.substr(address.rfind(':') + 1);
  auto server = std::make_unique<RunningHttpServer>(std::move(options), std::move(handler));
  // With no host, listen on IPv4 and IPv6, or on IPv4 alone where there is no other.
  if (host.empty() ? server->listen("::", port) || server->listen("0.0.0.0", port) : server->listen(host, port)) {
    return std::unique_ptr<HttpServer>(std::move(server));
  }
  return failure("cannot listen on {}", printable(address));
}

}  // namespace headroom
