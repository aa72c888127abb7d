// A small HTTP server. One thread serves every connection, so a slow client holds nothing that another needs.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"

namespace headroom {

struct HttpRequest {
  std::string_view method;
  std::string_view path;
  std::string_view body;
};

struct HttpReply {
  int status = 200;
  std::string body;
  const char* content_type = "text/plain; version=0.0.4; charset=utf-8";
};

class HttpServer {
 public:
  struct Options {
    std::string address;  // HOST:PORT, where an empty host is every address
    std::size_t most_body_bytes = 0;
    // Both, for HTTPS.
    std::string certificate_pem;
    std::string key_pem;
  };
  // Called from the server's thread.
  using Handler = std::function<HttpReply(const HttpRequest& request)>;

  static Result<std::unique_ptr<HttpServer>> start(Options options, Handler handler);
  virtual ~HttpServer() = default;
};

}  // namespace headroom
