#include "agent/daemon.h"

#include <malloc.h>
#include <systemd/sd-daemon.h>

#include "agent/affinity.h"
#include "agent/grpc_server.h"
#include "agent/metrics.h"
#include "agent/report_log.h"
#include "agent/report_server.h"
#include "agent/state_file.h"
#include "analysis/forecast/history.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/serve/http_server.h"
#include "base/serve/log.h"
#include "base/serve/signals.h"
#include "base/text.h"
#include "collect/collector.h"
#include "kube/client.h"
#include "publish/publisher.h"
#include "publish/topology_object.h"

namespace headroom {
namespace {

constexpr Seconds kSaveInterval = 1min;
constexpr Seconds kPendingInterval = 5s;  // between samples while a finding waits to be confirmed
constexpr Seconds kLongestTurn = 1min;
// A sample out of turn waits this many times the CPU time that the last one took, which bounds what churn can cost.
constexpr double kRestFactor = 100;

// The devices that are filling with no pod's own storage to blame, and since when to look.
std::map<std::string, Instant> unexplained_disks(const Analysis& sample) {
  std::map<std::string, Instant> devices;
  for (const SignalForecast* each : alerting(sample.facts.forecasts, Pressure::kDisk)) {
    if (each->blame.kind == Blame::Kind::kOutside || !each->blame.directories.empty())
      devices[each->signal.filesystem->device()] = *each->blame.since;
    // The growth may have begun before the agent started.
    if (each->blame.kind == Blame::Kind::kUnknown && each->blame.since)
      devices.emplace(each->signal.filesystem->device(), *each->blame.since - 15min);
  }
  return devices;
}

class Agent {
 public:
  Agent(const Settings& settings, const std::atomic<bool>& stop)
      : settings_(settings),
        stop_(stop),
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
    if (credentials_ && !config_.report_address().empty())
      HEADROOM_TRY(serve_reports(endpoint_of(config_).port(), latest_).to(reports_).within("reportAddress"));
    if (credentials_ && !config_.dry_run()) start_publisher();
    if (config_.http_address().empty()) return {};
    const auto answer = [this](const HttpRequest& request) { return answer_http(request); };
    return HttpServer::start({config_.http_address()}, answer).to(http_).within("httpAddress");
  }

  void run() {
    take_sample(true);
    if (stop_) return;
    log(Level::kInfo,
        fmt::format("headroomd {} is watching node {}{}", HEADROOM_VERSION, latest_.get()->report.node_name(),
                    publisher_     ? ""
                    : credentials_ ? "; a dry run publishes nothing"
                                   : "; with no API server it publishes nothing"));
    sd_notify(0, "READY=1");
    ::malloc_trim(0);
    std::uint64_t watchdog_micros = 0;
    const bool watched = sd_watchdog_enabled(0, &watchdog_micros) > 0;
    Uptime next_ping = watched ? Uptime() : Uptime::max();
    Uptime next_save = uptime() + kSaveInterval;
    const auto next_turn = [&] {
      const bool waits = pods_changed_ || collector_.disks_moved();
      return std::min({next_full_, next_ping, next_save, waits ? rested_at_ : uptime() + kLongestTurn / 2});
    };
    while (pause_unless_stopped(next_turn() - uptime())) {
      const Uptime now = turned_at_ = uptime();
      if (now >= next_ping) {
        sd_notify(0, "WATCHDOG=1");
        next_ping = now + std::chrono::microseconds(watchdog_micros / 4);
      }
      if (follow_clock_steps() || now >= next_full_ || (now >= rested_at_ && pods_changed_)) {
        take_sample(true);
      } else if (now >= rested_at_ && collector_.disks_moved()) {
        take_sample(false);
      }
      if (now >= next_save) {
        state_.save(history_, boot_clock());
        ::malloc_trim(0);
        next_save = now + kSaveInterval;
      }
    }
    sd_notify(0, "STOPPING=1");
    state_.save(history_, boot_clock());
  }

 private:
  void start_publisher() {
    std::random_device seed;
    Pacer pacer(seed());
    pacer.add(publish_node_status(config_.extended_resource(), seed(),
                                  reports_ ? std::optional(endpoint_of(config_)) : std::nullopt));
    pacer.add(publish_taint(config_.taint()));
    pacer.add(publish_events());
    if (config_.resource_topology()) pacer.add(publish_topology_object());
    publisher_.emplace(Publisher::Options{
        std::make_unique<ApiClient>(credentials_), std::move(pacer), latest_,
        [this] { return collector_.watched_node(); },
        [](const std::string& problem) { log(Level::kWarning, "a write to the API server failed: " + problem); }});
  }

  CollectorOptions collector_options() {
    return {.host_root = config_.host_root(),
            .credentials = credentials_,
            .node_name = config_.node_name(),
            .cri_socket = config_.cri_socket(),
            .kubelet_root = config_.kubelet_root(),
            .kubelet_config = config_.kubelet_config(),
            .kubelet_url = config_.kubelet_url(),
            .kubelet_ca = config_.kubelet_ca(),
            .on_pods_changed =
                [this] {
                  pods_changed_ = true;
                  end_pause();
                },
            .on_usage_changed = end_pause,
            .stop = &stop_};
  }

  BootClock boot_clock() const { return {boot_id_, boot_time_, boot_time_ + uptime().time_since_epoch()}; }

  // True if the wall clock was stepped.
  bool follow_clock_steps() {
    const Instant before = std::exchange(boot_time_, wall_time() - uptime().time_since_epoch());
    const bool stepped = std::chrono::abs(boot_time_ - before) > 1s;
    if (stepped) shift_history(history_, boot_time_ - before);
    return stepped;
  }

  Readings read_node(bool full) {
    Readings readings;
    if (!full) {
      const auto last = latest_.get();
      readings.snapshot = last->node.readings();
      readings.pods = last->node.listed_pods();
      collector_.refresh_disks(readings.snapshot);
      return readings;
    }
    pods_changed_ = false;
    readings = collector_.collect();
    readings.snapshot.set_horizon_seconds(settings_.horizon.count());
    *readings.snapshot.mutable_silences() = config_.silences();
    return readings;
  }

  // A sample that is not full renews only the disks' figures.
  void take_sample(bool full) {
    const Seconds cpu_before = thread_cpu_time();
    const Uptime started = uptime();
    Readings readings = read_node(full);
    if (stop_) return;  // it was cut short
    follow_clock_steps();
    *readings.snapshot.mutable_history() = std::move(history_);
    const auto sample = std::make_shared<const Analysis>(std::move(readings));
    history_ = sample->history;
    // Under pressure the kernel may kill the agent at any moment.
    if (incidents_differ(sample->node.readings().history(), history_)) state_.save(history_, boot_clock());
    collector_.seek_host_growth(unexplained_disks(*sample));
    move_all_threads(harmless_cpus(sample->node, system_service_, started_on_));
    {
      const auto last = latest_.get();
      log_changes(last ? last->report : v1::Report::default_instance(), sample->report);
    }
    latest_.set(sample);
    grpc_->publish(sample);
    if (publisher_) publisher_->wake();

    const Uptime ended = sampled_at_ = uptime();
    rested_at_ = ended + std::max<Seconds>(900ms, kRestFactor * (thread_cpu_time() - cpu_before));
    if (!full) return;
    next_full_ = std::max(started + settings_.interval, ended + settings_.interval / 2);
    if (!sample->report.pending_findings().empty())
      next_full_ = std::min(next_full_, std::max(rested_at_, started + kPendingInterval));
  }

  // Neither probe depends on the API server: an outage must not restart every agent.
  HttpReply answer_http(const HttpRequest& request) const {
    if (request.method != "GET" && request.method != "HEAD") return {405, "only GET\n"};
    const std::string_view path = request.path;
    const auto probe = [](bool well, const char* problem) {
      return well ? HttpReply{200, "ok\n"} : HttpReply{500, problem};
    };
    if (path == "/livez") return probe(uptime() - turned_at_.load() < kLongestTurn, "the sampling loop is stuck\n");
    const auto sample = latest_.get();
    if (path == "/readyz") {
      return probe(sample && uptime() - sampled_at_.load() < settings_.interval + kLongestTurn,
                   "there is no recent sample\n");
    }
    if (config_.probes_only()) return {404, "only /livez and /readyz are served here\n"};
    if (path != "/metrics") return {404, "try /metrics, /livez or /readyz\n"};
    return {200, render_metrics(sample ? sample->report : v1::Report::default_instance(),
                                {publisher_ ? publisher_->writes_ok() : 0, publisher_ ? publisher_->writes_failed() : 0,
                                 grpc_->watchers()})};
  }

  const Settings& settings_;
  const std::atomic<bool>& stop_;
  const internal::v1::AgentConfig& config_;
  const bool system_service_ = std::getenv("INVOCATION_ID") != nullptr;
  const CpuSet started_on_ = own_affinity();
  std::shared_ptr<Credentials> credentials_;
  std::string boot_id_;
  Instant boot_time_ = wall_time() - uptime().time_since_epoch();
  std::atomic<bool> pods_changed_ = false;
  Collector collector_;
  StateFile state_;
  v1::History history_;

  Uptime next_full_;
  Uptime rested_at_;
  std::atomic<Uptime> turned_at_ = uptime();
  std::atomic<Uptime> sampled_at_ = uptime();

  Latest<Analysis> latest_;
  std::unique_ptr<GrpcServer> grpc_;
  std::optional<Publisher> publisher_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<HttpServer> reports_;
};

}  // namespace

Status run_agent(const Settings& settings) {
  Agent agent(settings, catch_stop_signals());
  HEADROOM_TRY(agent.serve());
  agent.run();
  return {};
}

}  // namespace headroom
