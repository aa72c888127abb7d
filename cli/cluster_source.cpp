#include "cli/cluster_source.h"

#include <unistd.h>

#include <filesystem>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "publish/read_back.h"

namespace headroom {
namespace {

// One line on a terminal's standard error, which appears only if the wait is long.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

  void count(std::string_view what) {
    if (++objects_ % 100 != 0 || !terminal_ || uptime() < next_) return;
    std::fputs(fmt::format("\r\x1b[KReading {}: {} objects so far", what, objects_).c_str(), stderr);
    shown_ = true;
    next_ = uptime() + 200ms;
  }

 private:
  bool terminal_ = ::isatty(STDERR_FILENO) == 1;
  bool shown_ = false;
  std::int64_t objects_ = 0;
  Uptime next_ = uptime() + 500ms;
};

bool is_large_json(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  bool opens_object = false;
  if (error || size <= kMaxFileBytes) return false;
  static_cast<void>(read_in_pieces(path, [&](std::string_view piece) {
    opens_object = piece.starts_with('{') && trim(piece.substr(1)).starts_with('"');
    return Error{"the first piece tells"};
  }));
  return opens_object;
}

Status visit_file(const std::string& path, const ObjectVisitor& visit) {
  if (is_large_json(path))
    return for_each_streamed_object([&](const PieceVisitor& feed) { return read_in_pieces(path, feed); }, visit)
        .within(path);
  const auto text = read_user_file(path, kMaxListBytes);
  return text ? for_each_object(*text, visit).within(path) : text.error();
}

}  // namespace

Result<std::shared_ptr<Credentials>> operator_credentials(const Options& options) {
  auto credentials = Credentials::for_user(options.kubeconfig, options.context);
  if (!credentials) return failure("no kubeconfig was found: give --kubeconfig, or set KUBECONFIG");
  HEADROOM_TRY(credentials->current());
  return credentials;
}

std::string node_named(std::string_view argument) {
  return printable(argument.starts_with("node/") || argument.starts_with("nodes/") ? split_once(argument, '/').second
                                                                                   : argument);
}

Error no_such_node(std::string_view name) { return failure("there is no Node named {}", in_quotes(name)); }

Result<Api*> ClusterSource::api() {
  if (!options_.objects.empty()) return static_cast<Api*>(nullptr);
  if (!client_) {
    const auto credentials = operator_credentials(options_);
    if (!credentials) return credentials.error();
    context_namespace_ = (*credentials)->current().value_or({}).default_namespace;
    client_.emplace(*credentials);
  }
  return static_cast<Api*>(&*client_);
}

std::string ClusterSource::default_namespace() {
  return !options_.space.empty() ? options_.space : context_namespace_.empty() ? "default" : context_namespace_;
}

Status ClusterSource::read(ClusterQuery query, const ObjectVisitor& peek) {
  const auto server = api();
  if (!server) return server.error();
  Progress progress;
  if (*server != nullptr) {
    query.on_object = [&](std::string_view resource) { progress.count(resource); };
    list_cluster(**server, query, cluster);
    return {};
  }
  const auto objects = [&](const ObjectVisitor& add) {
    return visit_file(options_.objects, [&](const std::string& kind, const Json& object) {
      progress.count("the file");
      const Status seen = peek ? peek(kind, object) : Status();
      return !seen || (query.reach == Reach::kNodes && kind == "Pod") ? seen : add(kind, object);
    });
  };
  HEADROOM_TRY(read_cluster(objects, cluster));
  return cluster.nodes().empty() && !peek ? failure("{}: it holds no Nodes", options_.objects) : Status();
}

v1::Fleet::Node ClusterSource::report_of(const ClusterNode& site) const {
  return read_report(*site.node, cluster.time.value_or(Instant()));
}

ClusterView ClusterSource::view() const { return ClusterView(cluster); }

}  // namespace headroom
