#include "kube/client.h"

#include <curl/curl.h>
#include <poll.h>

#include "base/clock.h"
#include "base/document/json.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "kube/port_forward.h"

namespace headroom {
namespace {

std::string adopt_text(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, &curl_free);
  return text == nullptr ? "" : text;
}

class CurlList {
 public:
  void add(const std::string& line) { list_.reset(curl_slist_append(list_.release(), line.c_str())); }
  curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list_{nullptr, &curl_slist_free_all};
};

class Url {
 public:
  explicit Url(const std::string& text) { curl_url_set(get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME); }

  CURLU* get() const { return url_.get(); }
  // Empty if it has none.
  std::string part(CURLUPart which, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(get(), which, &text, flags);
    return adopt_text(text);
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), &curl_url_cleanup};
};

struct Transfer {
  bool succeeded() const {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status == 200;
  }

  CURL* curl;
  const ApiRequest& request;
  std::string body;
  bool ended_by_caller = false;
};

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  if (transfer->request.on_data && transfer->succeeded()) {
    transfer->ended_by_caller = !transfer->request.on_data({data, size});
    return transfer->ended_by_caller ? 0 : size;
  }
  transfer->body.append(data, size);
  return transfer->body.size() > kMaxListBytes ? 0 : size;
}

std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  if (transfer->request.on_data && trim({data, size}).empty() && transfer->succeeded()) transfer->request.on_data({});
  return size;
}

CURLcode perform(CURLM* connection, CURL* curl, const ApiRequest& request) {
  curl_multi_add_handle(connection, curl);
  int running = 0;
  while (curl_multi_perform(connection, &running) == CURLM_OK && running > 0 &&
         (request.stop == nullptr || !*request.stop))
    curl_multi_poll(connection, nullptr, 0, request.sleeps ? 600'000 : 1000, nullptr);
  const CURLMsg* done = curl_multi_info_read(connection, &running);
  const CURLcode code = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  curl_multi_remove_handle(connection, curl);
  return code;
}

void set_pem(CURL* curl, CURLoption option, const std::string& pem) {
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_COPY};
  if (!pem.empty()) curl_easy_setopt(curl, option, &blob);
}

void set_tls(CURL* curl, const ApiAccess& access) {
  if (!access.ca_pem.empty()) {  // trust that authority alone
    curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  set_pem(curl, CURLOPT_CAINFO_BLOB, access.ca_pem);
  set_pem(curl, CURLOPT_SSLCERT_BLOB, access.certificate_pem);
  set_pem(curl, CURLOPT_SSLKEY_BLOB, access.key_pem);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, access.skip_verification ? 0L : 1L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, access.skip_verification ? 0L : 2L);
}

std::string either_case(const std::string& name) {
  const std::string upper = environment_variable(name.c_str());
  return upper.empty() ? environment_variable(lower(name).c_str()) : upper;
}

// By Go's rules, which are not curl's. Gives the proxy's host, or nothing.
std::string set_proxy(CURL* curl, const ApiAccess& access) {
  std::string proxy = access.proxy_url;
  std::vector<std::string> exempt;
  if (const Url server(access.server); proxy.empty()) {
    const std::string host = server.part(CURLUPART_HOST);
    const bool loopback = host == "localhost" || host == "[::1]" ||
                          (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
    if (!loopback) proxy = either_case(access.server.starts_with("http://") ? "HTTP_PROXY" : "HTTPS_PROXY");
    const std::string port = ":" + server.part(CURLUPART_PORT, CURLU_DEFAULT_PORT);
    const std::string listed = either_case("NO_PROXY");
    for (std::string_view entry : split(listed, ',')) {
      entry = trim(entry);
      if (entry == "*" || entry == host) proxy.clear();
      if (entry.ends_with(port)) entry.remove_suffix(port.size());
      exempt.emplace_back(entry.starts_with("*.") ? entry.substr(1) : entry);
    }
  }
  if (proxy.starts_with("socks5://")) proxy.insert(6, "h");  // the proxy resolves the name
  curl_easy_setopt(curl, CURLOPT_PROXY, proxy.c_str());
  curl_easy_setopt(curl, CURLOPT_NOPROXY, join(exempt, ",").c_str());
  return Url(contains(proxy, "://") ? proxy : "http://" + proxy).part(CURLUPART_HOST);
}

// With tls-server-name, the URL carries that name and the connection goes to the real host.
std::string server_url(const ApiAccess& access, CurlList& connect_to) {
  if (access.tls_server_name.empty()) return access.server;
  const Url url(access.server);
  connect_to.add(fmt::format("::{}:", url.part(CURLUPART_HOST)));
  curl_url_set(url.get(), CURLUPART_HOST, access.tls_server_name.c_str(), 0);
  const std::string renamed = url.part(CURLUPART_URL);
  return renamed.substr(0, renamed.find_last_not_of('/') + 1);
}

void set_transport(CURL* curl, Transfer& transfer) {
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "https,http");
  // A timeout then closes the connection, where HTTP/2 would keep a dead one.
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "headroom/" HEADROOM_VERSION);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 8L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(transfer.request.timeout / 1ms));
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, 30L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, 5L);
  if (!contains(transfer.request.path, "watch=true")) curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
}

std::vector<std::string> identity_headers(const ApiAccess& access) {
  std::vector<std::string> headers = access.headers;
  // As kubectl, never send a token in the clear.
  if (!access.token.empty() && access.server.starts_with("https://"))
    headers.push_back("Authorization: Bearer " + printable(trim(access.token)));
  return headers;
}

// libcurl has made the connection, with its TLS and its proxy, and carries bytes over it.
Connection raw_connection(CURL* curl, Uptime deadline) {
  const auto retry = [=](short event, auto attempt) -> Status {
    curl_socket_t socket = 0;
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &socket);
    CURLcode code = attempt();
    for (pollfd waiting{socket, event, 0}; code == CURLE_AGAIN && uptime() < deadline; code = attempt())
      ::poll(&waiting, 1, 200);
    return code == CURLE_OK ? Status()
                            : Error{curl_easy_strerror(code == CURLE_AGAIN ? CURLE_OPERATION_TIMEDOUT : code)};
  };
  return {[=](std::string_view bytes) -> Status {
            for (std::size_t size = 0; !bytes.empty(); bytes.remove_prefix(size))
              HEADROOM_TRY(retry(POLLOUT, [&] { return curl_easy_send(curl, bytes.data(), bytes.size(), &size); }));
            return {};
          },
          [=]() -> Result<std::string> {
            std::array<char, 16384> buffer{};
            std::size_t size = 0;
            HEADROOM_TRY(retry(POLLIN, [&] { return curl_easy_recv(curl, buffer.data(), buffer.size(), &size); }));
            return std::string(buffer.data(), size);
          }};
}

}  // namespace

std::string ApiReply::problem() const {
  if (status == 0) return body;
  const auto json = Json::parse(body);
  const std::string message = json ? (*json)["message"].text() : "";
  return fmt::format("HTTP {}{}{}", status, message.empty() ? "" : ": ", printable(shorten(message, 300)));
}

ApiClient::ApiClient(std::shared_ptr<Credentials> credentials)
    : credentials_(std::move(credentials)),
      curl_(curl_easy_init(), &curl_easy_cleanup),
      connection_(curl_multi_init(), &curl_multi_cleanup) {}

void ApiClient::wake() { curl_multi_wakeup(connection_.get()); }

ApiReply ApiClient::send(const ApiRequest& request) {
  const auto attempt = [&] {
    const auto access = credentials_->current(request.stop);
    return access ? send(*access, request) : ApiReply{.body = access.error().message};
  };
  ApiReply reply = attempt();
  if (reply.status != 401) return reply;
  credentials_->forget();
  return attempt();
}

ApiReply ApiClient::send(const ApiAccess& access, const ApiRequest& request) {
  CURL* curl = curl_.get();
  Transfer transfer{curl, request};
  CurlList headers;
  CurlList connect_to;
  headers.add(fmt::format("Accept: {}application/json",
                          request.prefers_protobuf ? "application/vnd.kubernetes.protobuf, " : ""));
  headers.add("Expect:");
  for (const std::string& header : identity_headers(access)) headers.add(header);
  if (!request.body.empty()) {
    headers.add(fmt::format("Content-Type: {}", request.content_type));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  set_transport(curl, transfer);
  set_tls(curl, access);
  const std::string proxy = set_proxy(curl, access);
  curl_easy_setopt(curl, CURLOPT_URL, (server_url(access, connect_to) + request.path).c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECT_TO, connect_to.get());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());

  const CURLcode code = perform(connection_.get(), curl, request);
  long status = 0;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  curl_easy_reset(curl);
  if (code == CURLE_WRITE_ERROR && !transfer.ended_by_caller) return {.body = "the reply is past the limit of 256 MiB"};
  if (code != CURLE_OK && !transfer.ended_by_caller) {
    return {.body = fmt::format("no answer from the server{}: {}",
                                proxy.empty() ? "" : ", with the proxy " + printable(proxy) + " set",
                                curl_easy_strerror(code))};
  }
  return {static_cast<int>(status), std::move(transfer.body), Seconds(retry_after)};
}

ApiReply ApiClient::get_from_pod(const std::string& ns, const std::string& pod, int port, const std::string& path) {
  const auto access = credentials_->current();
  if (!access) return {.body = access.error().message};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), &curl_easy_cleanup);
  const ApiRequest request{.timeout = 30s};
  Transfer transfer{curl.get(), request};
  CurlList connect_to;
  const std::string server = server_url(*access, connect_to);
  set_transport(curl.get(), transfer);
  set_tls(curl.get(), *access);
  set_proxy(curl.get(), *access);
  curl_easy_setopt(curl.get(), CURLOPT_URL, server.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_CONNECT_TO, connect_to.get());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPPROXYTUNNEL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECT_ONLY, 1L);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) return {.body = curl_easy_strerror(code)};
  const Url url(fmt::format("{}/api/v1/namespaces/{}/pods/{}/portforward", server, url_escape(ns), url_escape(pod)));
  std::string upgrade = fmt::format(
      "GET {}?ports={} HTTP/1.1\r\nHost: {}:{}\r\nUser-Agent: headroom/" HEADROOM_VERSION "\r\n",
      url.part(CURLUPART_PATH), port, url.part(CURLUPART_HOST), url.part(CURLUPART_PORT, CURLU_DEFAULT_PORT));
  for (const std::string& header : identity_headers(*access)) upgrade += header + "\r\n";
  return get_through_port_forward(raw_connection(curl.get(), uptime() + request.timeout), upgrade, path);
}

std::string url_escape(std::string_view text) {
  return text.empty() ? "" : adopt_text(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

}  // namespace headroom
