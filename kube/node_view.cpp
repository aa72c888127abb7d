#include "kube/node_view.h"

#include <map>

#include "base/text.h"
#include "kube/objects.h"
#include "kube/reflector.h"

namespace headroom {

// Objects by UID, serialized: that takes a tenth of the memory, and shows whether one has really changed.
class ObjectCache : public ObjectSink {
 public:
  struct Entry {
    std::string bytes;
    std::size_t excess = 0;  // the memory that it takes once parsed, if that is more than an object's share
    mutable std::shared_ptr<const ListedPod> pod;  // once it has been read
  };
  // `room` gives what is left for such objects.
  using Encoder = Result<Entry> (*)(const Json&, const std::function<std::size_t()>& room);

  ObjectCache(Encoder encoder, std::function<void()> on_change) : encode_(encoder), on_change_(std::move(on_change)) {}

  void begin_list() override { listed_.clear(); }

  Status add_listed(const Json& object) override { return encode(object, listed_).to(listed_[key_of(object)]); }

  void end_list() override {
    update([this] {
      objects_ = std::exchange(listed_, {});
      problem_.clear();
      return answered_ = true;
    });
  }

  Status change(const Json& object, bool deleted) override {
    const auto entry = deleted ? Entry() : encode(object, objects_);  // only this thread writes them
    if (!entry) return entry.error();
    const std::string key = key_of(object);
    update([&] {
      if (deleted) return objects_.erase(key) > 0;
      const bool changed = objects_[key].bytes != entry->bytes;
      if (changed) objects_[key] = *entry;
      return changed;
    });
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
  std::string read(const std::function<void(const Entry&)>& visit) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, entry] : objects_) visit(entry);
    return problem_;
  }

 private:
  static std::string key_of(const Json& object) { return object["metadata"]["uid"].text(); }

  Result<Entry> encode(const Json& object, const std::map<std::string, Entry>& others) const {
    return encode_(object, [&] {
      std::size_t room = std::size_t{2} << 20;
      for (const auto& [key, entry] : others)
        room -= entry.excess == 0 || key == key_of(object) ? 0 : std::min(entry.excess, room);
      return room;
    });
  }

  void update(const std::function<bool()>& change) {
    std::unique_lock lock(mutex_);
    const bool changed = change();
    lock.unlock();
    updated_.notify_all();
    if (changed && on_change_) on_change_();
  }

  Encoder encode_;
  std::function<void()> on_change_;
  std::map<std::string, Entry> listed_;
  mutable std::mutex mutex_;
  mutable std::condition_variable updated_;
  std::map<std::string, Entry> objects_;
  std::string problem_ = "the API server has not answered yet";
  bool answered_ = false;
};

namespace {

// A pod's author chooses its size, and must not choose the agent's.
Result<ObjectCache::Entry> encode_pod(const Json& object, const std::function<std::size_t()>& room) {
  constexpr std::size_t kShare = std::size_t{24} << 10;
  v1::Pod pod;
  decode_listed_pod(object, pod);
  keep_node_side(pod);
  const std::size_t size = v1::Pod(pod).SpaceUsedLong();  // of a copy, since clearing keeps the memory
  if (size <= kShare || size <= room()) return ObjectCache::Entry{stable_bytes(pod), size <= kShare ? 0 : size};
  const auto parsed = Pod::view(pod);
  if (!parsed) return parsed.error();
  return ObjectCache::Entry{stable_bytes(condense_pod(*parsed))};
}

Result<ObjectCache::Entry> encode_node(const Json& object, const std::function<std::size_t()>& /*room*/) {
  const auto node = decode_node(object);
  if (!node) return node.error();
  return ObjectCache::Entry{stable_bytes(*node)};
}

ListQuery own_objects(const char* resource, const char* field, const NodeView::Options& options) {
  return {.path = fmt::format("/api/v1/{}", resource),
          .field_selector = fmt::format("{}={}", field, options.node_name),
          .from_cache = true,
          .retries = options.once ? 3 : 0};
}

}  // namespace

struct NodeView::Caches {
  explicit Caches(const Options& options)
      : node_name(options.node_name),
        pods(encode_pod, options.on_pods_changed),
        nodes(encode_node, nullptr),
        pod_reflector(options.connect(), own_objects("pods", "spec.nodeName", options), pods, options.once,
                      options.clock),
        node_reflector(options.connect(), own_objects("nodes", "metadata.name", options), nodes, options.once,
                       options.clock) {}

  std::string node_name;
  ObjectCache pods;
  ObjectCache nodes;
  Reflector pod_reflector;
  Reflector node_reflector;
};

NodeView::NodeView(const Options& options) : caches_(std::make_unique<Caches>(options)) {}
NodeView::~NodeView() { caches_->pod_reflector.stop(); }

void NodeView::await_lists(Seconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::round<std::chrono::milliseconds>(patience);
  caches_->pods.await_answer(deadline);
  caches_->nodes.await_answer(deadline);
}

Observed<PodList> NodeView::pods() const {
  Observed<PodList> pods;
  // A runaway controller leaves thousands of rejected pods. All but the newest few lose their specs.
  constexpr std::size_t kWholeRejectedPods = 16;
  std::multimap<std::string, std::pair<std::size_t, const ObjectCache::Entry*>> rejected;
  pods.problem = caches_->pods.read([&](const ObjectCache::Entry& entry) {
    if (!entry.pod) {
      v1::Pod pod;
      pod.ParseFromString(entry.bytes);
      entry.pod = std::make_shared<const ListedPod>(std::move(pod));
    }
    if (is_rejected(entry.pod->object) && entry.pod->object.has_spec())
      rejected.emplace(entry.pod->object.metadata().creation_timestamp(), std::pair(pods.value.size(), &entry));
    pods.value.push_back(entry.pod);
    if (rejected.size() <= kWholeRejectedPods) return;
    const auto [index, oldest] = rejected.extract(rejected.begin()).mapped();
    v1::Pod bare = oldest->pod->object;
    bare.clear_spec();
    pods.value[index] = oldest->pod = std::make_shared<const ListedPod>(std::move(bare));
  });
  // A wrong name lists no pods, which must not pass for an empty node.
  bool has_node = false;
  const bool nodes_listed = caches_->nodes.read([&](const ObjectCache::Entry&) { has_node = true; }).empty();
  if (pods.problem.empty() && pods.value.empty() && nodes_listed && !has_node) pods.problem = node().problem;
  return pods;
}

Observed<v1::Node> NodeView::node() const {
  Observed<v1::Node> node;
  node.problem = caches_->nodes.read([&](const ObjectCache::Entry& entry) { node.value.ParseFromString(entry.bytes); });
  if (node.problem.empty() && !node.value.has_metadata()) {
    node.problem = fmt::format("there is no Node named {}", in_quotes(caches_->node_name));
  }
  return node;
}

}  // namespace headroom
