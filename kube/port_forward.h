// One HTTP exchange through the WebSocket of a port-forward. Internal to this folder.
// The frames are made here, since Debian 12's libcurl has no WebSockets.
#pragma once

#include "kube/api.h"

namespace headroom {

// An open connection to the API server. Each call waits, and fails once the time for the exchange is up.
struct Connection {
  std::function<Status(std::string_view bytes)> send;
  std::function<Result<std::string>()> receive;  // empty once the server has closed it
};

// `upgrade` is the request line and the headers of the request for the port-forward, without those of WebSockets.
ApiReply get_through_port_forward(const Connection& connection, const std::string& upgrade, const std::string& path);

}  // namespace headroom
