#include "agent/daemon.h"

#include <systemd/sd-daemon.h>

#include <cmath>
#include <csignal>

#include "agent/affinity.h"
#include "agent/footprint.h"
#include "agent/grpc_server.h"
#include "agent/http_server.h"
#include "agent/log.h"
#include "agent/metrics.h"
#include "agent/publisher.h"
#include "agent/state_file.h"
#include "analysis/recall.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/collector.h"

namespace headroom {
namespace {

constexpr double kSaveSeconds = 60;
constexpr double kPendingSeconds = 5;  // between samples while a finding waits to be confirmed
constexpr double kLongestTurnSeconds = 60;
// A sample out of turn waits this many times the CPU time that the last one took, which bounds what churn can cost.
constexpr double kRestFactor = 100;

// Blocks the signals in every thread that starts later, so that only `wait` sees them.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // False when told to stop.
  bool wait(double seconds) const {
    const timespec timeout{0, static_cast<long>(std::clamp(seconds, 0.0, 0.999) * 1e9)};
    return sigtimedwait(&signals_, nullptr, &timeout) < 0;
  }

 private:
  sigset_t signals_{};
};

class Agent {
 public:
  explicit Agent(const Settings& settings)
      : settings_(settings),
        config_(settings.config),
        credentials_(config_.kubeconfig().empty() ? Credentials::in_cluster()
                                                  : Credentials::for_user(config_.kubeconfig(), "")),
        boot_id_(trim(read_file("/proc/sys/kernel/random/boot_id").value_or(""))),
        collector_(collector_options()),
        state_(config_.state_dir()),
        history_(state_.load(boot_clock())) {}

  Status serve() {
    move_all_threads(harmless_cpus(NodeState(collector_.collect_cpus()), system_service_, started_on_));
    auto grpc = GrpcServer::start(settings_);
    if (!grpc) return grpc.error();
    grpc_ = *std::move(grpc);
    if (!config_.http_address().empty()) {
      auto http =
          HttpServer::start(config_.http_address(), [this](std::string_view path) { return answer_http(path); });
      if (!http) return http.error();
      http_ = *std::move(http);
    }
    if (credentials_ && !config_.dry_run()) {
      publisher_.emplace(credentials_, *collector_.api(), latest_,
                         PublishOptions{config_.taint(), config_.extended_resource()}, writes_);
    }
    return {};
  }

  void run(const StopSignals& signals) {
    take_sample(true);
    log(Level::kInfo,
        fmt::format("headroomd {} is watching node {}{}", HEADROOM_VERSION, latest_.get()->report().node_name(),
                    publisher_     ? ""
                    : credentials_ ? "; a dry run publishes nothing"
                                   : "; with no API server it publishes nothing"));
    sd_notify(0, "READY=1");
    release_free_memory();
    forget_startup_code();
    std::uint64_t watchdog_micros = 0;
    const bool watched = sd_watchdog_enabled(0, &watchdog_micros) > 0;
    double next_ping = 0;
    double next_save = steady_seconds() + kSaveSeconds;
    while (signals.wait(next_full_ - steady_seconds())) {
      const double now = turned_at_ = steady_seconds();
      if (watched && now >= next_ping) {
        sd_notify(0, "WATCHDOG=1");
        next_ping = now + static_cast<double>(watchdog_micros) / 4e6;
      }
      if (now >= next_full_ || (now >= rested_at_ && pods_changed_)) {
        take_sample(true);
      } else if (now >= rested_at_ && collector_.disks_moved()) {
        take_sample(false);
      }
      if (now >= next_save) {
        state_.save(history_, boot_clock());
        release_free_memory();
        next_save = now + kSaveSeconds;
      }
    }
    sd_notify(0, "STOPPING=1");
    state_.save(history_, boot_clock());
  }

 private:
  CollectorOptions collector_options() {
    return {.host_root = config_.host_root(),
            .credentials = credentials_,
            .node_name = config_.node_name(),
            .cri_socket = config_.cri_socket(),
            .kubelet_root = config_.kubelet_root(),
            .kubelet_config = config_.kubelet_config(),
            .kubelet_url = config_.kubelet_url(),
            .kubelet_ca = config_.kubelet_ca(),
            .on_pods_changed = [this] { pods_changed_ = true; }};
  }

  BootClock boot_clock() const { return {boot_id_, boot_time_, boot_time_ + steady_seconds()}; }

  void follow_clock_steps() {
    const double boot_time = wall_seconds() - steady_seconds();
    if (std::abs(boot_time - boot_time_) > 1) shift_history(history_, boot_time - boot_time_);
    boot_time_ = boot_time;
  }

  v1::Snapshot read_node(bool full) {
    if (!full) {
      v1::Snapshot snapshot = latest_.get()->snapshot;
      collector_.refresh_disks(snapshot);
      return snapshot;
    }
    pods_changed_ = false;
    v1::Snapshot snapshot = collector_.collect();
    snapshot.set_horizon_seconds(settings_.horizon_seconds);
    *snapshot.mutable_silences() = config_.silences();
    return snapshot;
  }

  // A sample that is not full renews only the disks' figures.
  void take_sample(bool full) {
    const double cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const double started = steady_seconds();
    v1::Snapshot snapshot = read_node(full);
    follow_clock_steps();
    *snapshot.mutable_history() = std::move(history_);
    const auto sample = std::make_shared<const NodeSample>(std::move(snapshot));
    history_ = sample->analysis.history;
    move_all_threads(harmless_cpus(sample->node, system_service_, started_on_));
    {
      const auto last = latest_.get();
      log_changes(last ? last->report() : v1::Report::default_instance(), sample->report());
    }
    latest_.set(sample);
    grpc_->publish(sample);
    if (publisher_) publisher_->wake();

    sampled_at_ = steady_seconds();
    rested_at_ = sampled_at_ + std::max(0.9, kRestFactor * (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before));
    if (!full) return;
    next_full_ = std::max(started + settings_.interval_seconds, sampled_at_ + settings_.interval_seconds / 2);
    if (!sample->report().pending_findings().empty())
      next_full_ = std::min(next_full_, std::max(rested_at_, started + kPendingSeconds));
  }

  // Neither probe depends on the API server: an outage must not restart every agent.
  HttpReply answer_http(std::string_view path) const {
    const auto probe = [](bool well, const char* problem) {
      return well ? HttpReply{200, "ok\n"} : HttpReply{500, problem};
    };
    if (path == "/livez")
      return probe(steady_seconds() - turned_at_ < kLongestTurnSeconds, "the sampling loop is stuck\n");
    const auto sample = latest_.get();
    if (path == "/readyz") {
      return probe(sample && steady_seconds() - sampled_at_ < settings_.interval_seconds + kLongestTurnSeconds,
                   "there is no recent sample\n");
    }
    if (path != "/metrics") return {404, "try /metrics, /livez or /readyz\n"};
    return {200, render_metrics(sample ? sample->report() : v1::Report::default_instance(),
                                {writes_.ok, writes_.failed, grpc_->watchers()})};
  }

  const Settings& settings_;
  const internal::v1::AgentConfig& config_;
  const bool system_service_ = std::getenv("INVOCATION_ID") != nullptr;
  const CpuSet started_on_ = own_affinity();
  std::shared_ptr<Credentials> credentials_;
  std::string boot_id_;
  double boot_time_ = wall_seconds() - steady_seconds();
  std::atomic<bool> pods_changed_ = false;
  Collector collector_;
  StateFile state_;
  v1::History history_;

  double next_full_ = 0;
  double rested_at_ = 0;
  std::atomic<double> turned_at_ = steady_seconds();
  std::atomic<double> sampled_at_ = steady_seconds();

  Latest<NodeSample> latest_;
  WriteCounts writes_;
  std::unique_ptr<GrpcServer> grpc_;
  std::unique_ptr<HttpServer> http_;
  std::optional<Publisher> publisher_;
};

}  // namespace

Status run_agent(const Settings& settings) {
  const StopSignals signals;
  Agent agent(settings);
  HEADROOM_TRY(agent.serve());
  agent.run(signals);
  return {};
}

}  // namespace headroom
