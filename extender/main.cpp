#include <malloc.h>

#include <CLI/CLI.hpp>

#include "base/file.h"
#include "base/serve/log.h"
#include "base/serve/signals.h"
#include "extender/service.h"
#include "kube/client.h"

namespace headroom {
namespace {

struct ExtenderFlags {
  std::string kubeconfig;
  std::string listen = "127.0.0.1:9479";
  std::string http_address;
  std::string tls_cert;
  std::string tls_key;
};

Result<HttpServer::Options> scheduler_listener(const ExtenderFlags& flags) {
  HttpServer::Options options{flags.listen, kMaxFileBytes};
  if (flags.tls_cert.empty()) return options;
  HEADROOM_TRY(read_file(flags.tls_cert).to(options.certificate_pem));
  HEADROOM_TRY(read_file(flags.tls_key).to(options.key_pem));
  return options.key_pem.empty() ? failure("{} is empty", flags.tls_key) : Result(options);
}

Status serve(const ExtenderFlags& flags) {
  const auto credentials =
      flags.kubeconfig.empty() ? Credentials::in_cluster() : Credentials::for_user(flags.kubeconfig, "");
  if (!credentials) return failure("outside a pod, give --kubeconfig");
  if (!flags.kubeconfig.empty()) HEADROOM_TRY(read_file(flags.kubeconfig));
  HttpServer::Options options;
  HEADROOM_TRY(scheduler_listener(flags).to(options));
  catch_stop_signals();
  ExtenderService service([&] { return std::make_unique<ApiClient>(credentials); });
  const auto answer = [&](const HttpRequest& request) { return service.answer_scheduler(request); };
  std::unique_ptr<HttpServer> server;
  std::unique_ptr<HttpServer> probes;
  HEADROOM_TRY(HttpServer::start(options, answer).to(server));
  if (!flags.http_address.empty())
    HEADROOM_TRY(HttpServer::start({flags.http_address}, [&](const HttpRequest& request) {
                   return service.answer_probe(request);
                 }).to(probes));
  log(Level::kInfo, fmt::format("headroom-extender {} listens on {}", HEADROOM_VERSION, flags.listen));
  while (pause_unless_stopped(1s)) {
    service.tidy();
    const auto renewed = scheduler_listener(flags);
    if (server &&
        (!renewed || (renewed->certificate_pem == options.certificate_pem && renewed->key_pem == options.key_pem)))
      continue;
    // A pair that is half written fails, and is tried again.
    server.reset();
    options = renewed.value_or(options);
    static_cast<void>(HttpServer::start(options, answer).to(server));
  }
  return {};
}

}  // namespace
}  // namespace headroom

int main(int argc, char** argv) {
  ::mallopt(M_ARENA_MAX, 2);
  headroom::ExtenderFlags flags;
  CLI::App app("A kube-scheduler extender that keeps pods from kubelets that would reject them.", "headroom-extender");
  app.set_version_flag("--version", "headroom-extender " HEADROOM_VERSION);
  app.add_option("--kubeconfig", flags.kubeconfig, "Credentials for the API server; by default the pod's account");
  app.add_option("--listen", flags.listen, "HOST:PORT for the scheduler, and for metrics and probes")
      ->capture_default_str();
  app.add_option("--http-address", flags.http_address, "A second HOST:PORT, for metrics and probes alone");
  CLI::Option* key = app.add_option("--tls-key", flags.tls_key, "Its key");
  key->needs(app.add_option("--tls-cert", flags.tls_cert, "Serve --listen over TLS with this certificate")->needs(key));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const headroom::Status status = headroom::serve(flags);
  if (!status) headroom::log(headroom::Level::kError, status.error().message);
  return status ? 0 : 2;
}
