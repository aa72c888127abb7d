#include "agent/http_server.h"

#include <civetweb.h>

#include <array>

namespace headroom {
namespace {

// Answers every request itself, so that the library never looks for a file.
int answer_request(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const std::string_view method = request.request_method;
  const auto& handler = *static_cast<const HttpServer::Handler*>(request.user_data);
  const HttpReply reply = method == "GET" || method == "HEAD"
                              ? handler(request.local_uri == nullptr ? "" : request.local_uri)
                              : HttpReply{405, "only GET\n"};
  const std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      reply.status, mg_get_response_code_text(connection, reply.status), reply.body.size(),
      method == "HEAD" ? "" : reply.body);
  mg_write(connection, text.data(), text.size());
  return reply.status;
}

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(const std::string& address, Handler handler) {
  auto server = std::make_unique<HttpServer>();
  server->handler_ = std::move(handler);
  mg_callbacks callbacks{};
  callbacks.begin_request = answer_request;
  // With no host, listen on IPv4 and IPv6, or on IPv4 alone where there is no other.
  const bool any_host = address.starts_with(':');
  for (const std::string& ports :
       {any_host ? "+" + address.substr(1) : address, any_host ? address.substr(1) : address}) {
    // A silent client holds a thread until the timeout.
    std::array<const char*, 9> options{
        "listening_ports",  ports.c_str(), "num_threads", "4", "request_timeout_ms", "2000",
        "max_request_size", "8192",        nullptr};
    server->context_ = mg_start(&callbacks, &server->handler_, options.data());
    if (server->context_ != nullptr) return server;
  }
  return failure("httpAddress: cannot listen on {}", address);
}

HttpServer::~HttpServer() {
  if (context_ != nullptr) mg_stop(context_);
}

}  // namespace headroom
