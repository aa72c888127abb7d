#include "kube/node_view.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <map>

#include "base/text.h"
#include "kube/objects.h"
#include "kube/reflector.h"

namespace headroom {

// Objects by UID, serialized: that takes a tenth of the memory, and shows whether one has really changed.
class ObjectCache : public ObjectSink {
 public:
  using Encoder = Result<std::string> (*)(const Json&);

  ObjectCache(Encoder encode, std::function<void()> on_change) : encode_(encode), on_change_(std::move(on_change)) {}

  void begin_list() override { listed_.clear(); }

  Status add_listed(const Json& object) override {
    auto bytes = encode_(object);
    if (!bytes) return bytes.error();
    listed_[key_of(object)] = *std::move(bytes);
    return {};
  }

  void end_list() override {
    update([this] {
      objects_ = std::exchange(listed_, {});
      problem_.clear();
      return answered_ = true;
    });
  }

  Status change(const Json& object, bool deleted) override {
    const auto bytes = deleted ? std::string() : encode_(object);
    if (!bytes) return bytes.error();
    const std::string key = key_of(object);
    update([&] { return deleted ? objects_.erase(key) > 0 : std::exchange(objects_[key], *bytes) != *bytes; });
    return {};
  }

  void set_problem(const std::string& problem) override {
    update([&] {
      answered_ = true;
      return std::exchange(problem_, problem).empty() != problem.empty();
    });
  }

  void await_answer(std::chrono::steady_clock::time_point deadline) const {
    std::unique_lock lock(mutex_);
    updated_.wait_until(lock, deadline, [this] { return answered_; });
  }

  // Gives the problem.
  std::string read(const std::function<void(const std::string&)>& visit) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, bytes] : objects_) visit(bytes);
    return problem_;
  }

 private:
  static std::string key_of(const Json& object) { return object["metadata"]["uid"].text(); }

  void update(const std::function<bool()>& change) {
    std::unique_lock lock(mutex_);
    const bool changed = change();
    lock.unlock();
    updated_.notify_all();
    if (changed && on_change_) on_change_();
  }

  Encoder encode_;
  std::function<void()> on_change_;
  std::map<std::string, std::string> listed_;
  mutable std::mutex mutex_;
  mutable std::condition_variable updated_;
  std::map<std::string, std::string> objects_;
  std::string problem_ = "the API server has not answered yet";
  bool answered_ = false;
};

namespace {

std::string stable_bytes(const google::protobuf::MessageLite& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&coded);
  }
  bytes.shrink_to_fit();
  return bytes;
}

Result<std::string> encode_pod(const Json& object) {
  auto pod = decode_pod(object);
  if (!pod) return pod.error();
  keep_node_side(*pod);
  return stable_bytes(*pod);
}

Result<std::string> encode_node(const Json& object) {
  const auto node = decode_node(object);
  if (!node) return node.error();
  return stable_bytes(*node);
}

// A small page keeps the peak of memory low.
ListQuery own_objects(const char* resource, const char* field, const NodeView::Options& options) {
  return {fmt::format("/api/v1/{}", resource), fmt::format("{}={}", field, options.node_name), "", 50,
          options.once ? 3 : 0};
}

}  // namespace

struct NodeView::Caches {
  explicit Caches(const Options& options)
      : node_name(options.node_name),
        pods(encode_pod, options.on_pods_changed),
        nodes(encode_node, nullptr),
        pod_reflector(options.credentials, own_objects("pods", "spec.nodeName", options), pods, options.once),
        node_reflector(options.credentials, own_objects("nodes", "metadata.name", options), nodes, options.once) {}

  std::string node_name;
  ObjectCache pods;
  ObjectCache nodes;
  Reflector pod_reflector;
  Reflector node_reflector;
};

NodeView::NodeView(const Options& options) : caches_(std::make_unique<Caches>(options)) {}
NodeView::~NodeView() = default;

void NodeView::await_lists(double seconds) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(static_cast<int>(seconds * 1000));
  caches_->pods.await_answer(deadline);
  caches_->nodes.await_answer(deadline);
}

Observed<v1::Pods> NodeView::pods() const {
  Observed<v1::Pods> pods;
  pods.problem = caches_->pods.read([&](const std::string& bytes) { pods.value.add_items()->ParseFromString(bytes); });
  // A wrong name lists no pods, which must not pass for an empty node.
  bool has_node = false;
  const bool nodes_listed = caches_->nodes.read([&](const std::string&) { has_node = true; }).empty();
  if (pods.problem.empty() && pods.value.items().empty() && nodes_listed && !has_node) pods.problem = node().problem;
  return pods;
}

Observed<v1::Node> NodeView::node() const {
  Observed<v1::Node> node;
  node.problem = caches_->nodes.read([&](const std::string& bytes) { node.value.ParseFromString(bytes); });
  if (node.problem.empty() && !node.value.has_metadata()) {
    node.problem = fmt::format("there is no Node named {}", in_quotes(caches_->node_name));
  }
  return node;
}

}  // namespace headroom
