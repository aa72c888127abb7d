#include "agent/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "agent/service.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/serve/log.h"
#include "base/text.h"

namespace headroom {
namespace {

std::shared_ptr<grpc::ServerCredentials> mutual_tls(const internal::v1::AgentConfig& config) {
  constexpr unsigned kReloadSeconds = 5;
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(config.tls_key(), config.tls_cert(),
                                                                           config.tls_client_ca(), kReloadSeconds));
  options.watch_identity_key_cert_pairs();
  options.watch_root_certs();
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return grpc::experimental::TlsServerCredentials(options);
}

// Anyone who can reach the port can make gRPC log a failed handshake.
void log_seldom(gpr_log_func_args* entry) {
  static std::atomic<Uptime> quiet_until;
  if (uptime() < quiet_until.load()) return;
  quiet_until = uptime() + 1min;
  log(Level::kWarning, "gRPC: " + shorten(printable(entry->message), 300));
}

void set_limits(grpc::ServerBuilder& builder) {
  grpc::ResourceQuota quota;
  // The threads are for reflection, the only service that takes one for each call.
  quota.Resize(32 << 20).SetMaxThreads(16);
  builder.SetResourceQuota(quota);
  builder.SetMaxReceiveMessageSize(1 << 20);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 128);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 300'000);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

// gRPC replaces whatever socket it finds, a running agent's too.
Result<Fd> claim_socket(const std::string& path) {
  if (const std::string directory = parent_path(path); ::mkdir(directory.c_str(), 0755) == 0)
    ::chmod(directory.c_str(), 0755);
  Fd lock(::open((path + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) return system_error(path);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return failure("another headroomd is serving {}", path);
  return lock;
}

class RunningServer final : public GrpcServer {
 public:
  ~RunningServer() override {
    if (!server_) return;
    server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
    service_->stop();
  }

  Status listen(const Settings& settings) {
    const internal::v1::AgentConfig& config = settings.config;
    auto lock = claim_socket(config.socket());
    if (!lock) return lock.error();
    lock_ = *std::move(lock);
    gpr_set_log_function(log_seldom);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    set_limits(builder);
    service_.emplace(builder);
    builder.AddListeningPort("unix:" + config.socket(), grpc::InsecureServerCredentials());
    if (const std::string& address = config.grpc_address(); !address.empty()) {
      builder.AddListeningPort(address.starts_with(':') ? "[::]" + address : address, mutual_tls(config));
    }
    server_ = builder.BuildAndStart();
    if (!server_)
      return failure("cannot listen on {}{}{}", config.socket(), config.grpc_address().empty() ? "" : " and ",
                     config.grpc_address());
    service_->start();
    // The umask kept the socket to its owner until now.
    if (settings.socket_group &&
        ::chown(config.socket().c_str(), static_cast<uid_t>(-1), *settings.socket_group) != 0) {
      return system_error("socketGroup");
    }
    return ::chmod(config.socket().c_str(), settings.socket_group ? 0660 : 0600) == 0 ? Status()
                                                                                      : system_error(config.socket());
  }

  void publish(std::shared_ptr<const Analysis> sample) override { service_->publish(std::move(sample)); }

  std::size_t watchers() const override { return service_->watchers(); }

 private:
  Fd lock_;
  std::optional<Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

Result<std::unique_ptr<GrpcServer>> GrpcServer::start(const Settings& settings) {
  auto server = std::make_unique<RunningServer>();
  HEADROOM_TRY(server->listen(settings));
  return std::unique_ptr<GrpcServer>(std::move(server));
}

}  // namespace headroom
