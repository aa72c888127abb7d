// A small HTTP server for GET requests.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"

struct mg_context;

namespace headroom {

struct HttpReply {
  int status = 200;
  std::string body;
};

class HttpServer {
 public:
  // Called from the server's threads.
  using Handler = std::function<HttpReply(std::string_view path)>;

  static Result<std::unique_ptr<HttpServer>> start(const std::string& address, Handler handler);
  HttpServer() = default;
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

 private:
  Handler handler_;
  mg_context* context_ = nullptr;
};

}  // namespace headroom
