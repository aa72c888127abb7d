#include "publish/topology_object.h"

#include <xxhash.h>

#include "model/requests.h"

namespace headroom {
namespace {

constexpr const char* kManagedBy = "app.kubernetes.io/managed-by";

struct ZoneAmount {
  Quantity capacity;
  Quantity allocatable;
  Quantity available;
};
using Zone = std::map<std::string, ZoneAmount>;

// The scheduler's own set: every bound pod that is not Pending, finished ones included.
std::string fingerprint_of(const PodList& pods) {
  const auto hash = [](const std::string& text, std::uint64_t seed) -> std::uint64_t {
    return XXH64(text.data(), text.size(), seed);
  };
  std::vector<std::uint64_t> hashes;
  for (const auto& listed : pods) {
    const v1::Pod& pod = listed->object;
    if (pod.status().phase() != "Pending")
      hashes.push_back(hash(pod.metadata().name(), hash(std::string(namespace_of(pod.metadata())), 0)));
  }
  std::ranges::sort(hashes);
  static_assert(std::endian::native == std::endian::little);
  return fmt::format("pfp0v001{:016x}", XXH64(hashes.data(), hashes.size() * sizeof(std::uint64_t), 0));
}

// The plugin refuses a pod for a resource that no zone lists, so one that no manager aligns is given whole to each.
Zone zone_of(const NodeCapacity& capacity, std::size_t node) {
  const AdmissionPolicy& policy = capacity.policy.value();
  const CpuPool& cpus = capacity.cpus.value();
  Zone zone;
  for (const auto& [resource, amount] : capacity.allocatable.value()) {
    if (resource == kCpu || resource == kMemory || is_hugepages(resource)) zone[resource] = {amount, amount, amount};
  }
  if (const CpuSet& own = cpus.machine->nodes[node].cpus; policy.cpu == CpuPolicy::kStatic) {
    const auto in_steps = [&](const CpuSet& usable) {
      return Quantity::from_value(std::int64_t{own.count_in(usable) / cpus.step(policy)} * cpus.step(policy));
    };
    zone["cpu"] = {Quantity::from_value(own.size()),
                   in_steps(own - (policy.full_pcpus_only ? cpus.reserved_cores : cpus.reserved)),
                   in_steps(cpus.usable(policy))};
  }
  for (const MemoryPool::Table& table : capacity.memory.value().tables) {
    const Quantity all = Quantity::from_value(table.allocatable[node], true);
    zone[table.resource] = {all, all, Quantity::from_value(table.free[node], true)};
  }
  for (const DeviceGroup& group : capacity.devices.value()) {
    if ((group.nodes & node_bit(node)) == 0) continue;
    ZoneAmount& amount = zone[group.resource];
    amount.allocatable = amount.capacity += Quantity::from_value(group.total);
    amount.available += Quantity::from_value(group.free);
  }
  return zone;
}

// A matching fingerprint wipes the scheduler's reservations, so pods that the kubelet has not placed are taken off
// every zone.
ResourceList unplaced_requests(const Analysis& sample) {
  const AdmissionPolicy& policy = sample.facts.capacity.policy.value();
  ResourceList unplaced;
  for (const PodState& pod : sample.node.pods) {
    if (pod.object->status().phase() != "Pending" || pod.allocated) continue;
    for (const auto& [resource, amount] : pod.requests) {
      const bool managed = resource == kCpu ? policy.cpu == CpuPolicy::kStatic : policy.memory == MemoryPolicy::kStatic;
      if (is_extended(resource) || (managed && qos_of(pod) == Qos::kGuaranteed))
        unplaced.set(resource, unplaced[resource] + amount);
    }
  }
  return unplaced;
}

JsonValue name_and_value(const std::string& name, const JsonValue& value) { return {{"name", name}, {"value", value}}; }

class TopologyObject final : public Publication {
 public:
  void update(const Analysis& sample) override { wanted_ = describe_topology(sample); }

  std::optional<ApiRequest> next(const v1::Node& node, Now now) override {
    if (!wanted_) return std::nullopt;
    const std::string& name = node.metadata().name();
    reading_ = now.steady >= read_due_;
    if (reading_) return ApiRequest{topology_object_path(name)};
    if (foreign_ || (version_ && wanted_ == published_)) return std::nullopt;
    sending_ = wanted_;
    JsonValue object = *wanted_;
    object["metadata"] = {
        {"name", name},
        {"labels", {{kManagedBy, "headroom"}}},
        {"ownerReferences",
         JsonValue::array({{{"apiVersion", "v1"}, {"kind", "Node"}, {"name", name}, {"uid", node.metadata().uid()}}})}};
    // With the version that was read, so that an object that another has taken since stays as it is.
    if (version_) object["metadata"]["resourceVersion"] = *version_;
    return ApiRequest{topology_object_path(version_ ? name : ""), version_ ? "PUT" : "POST", "application/json",
                      json_text(object)};
  }

  Status finish(const ApiReply& reply, Uptime now) override {
    const auto object = Json::parse(reply.body).value_or({});
    if (!reply.ok() && (!reading_ || reply.status != 404)) {
      read_due_ = now;
      return Error{reply.problem()};
    }
    const auto version = reply.ok() ? std::optional(object["metadata"]["resourceVersion"].text()) : std::nullopt;
    if (!reading_ || version != version_) published_ = reading_ ? std::nullopt : sending_;
    version_ = version;
    read_due_ = now + 5min;
    foreign_ = reply.ok() && !is_our_topology_object(object);
    return foreign_ ? failure("another exporter writes it, so it is left alone") : Status();
  }

  bool has_written() const override { return !reading_; }
  Seconds hold_down() const override { return 1s; }
  // Every pod that starts or goes needs a write within seconds.
  std::optional<std::size_t> budget() const override { return std::nullopt; }

 private:
  std::optional<JsonValue> wanted_;
  std::optional<JsonValue> sending_;
  std::optional<JsonValue> published_;
  std::optional<std::string> version_;  // absent while there is no object
  bool foreign_ = false;
  bool reading_ = false;
  Uptime read_due_;
};

}  // namespace

std::string topology_object_path(const std::string& node) {
  return "/apis/topology.node.k8s.io/v1alpha2/noderesourcetopologies" + (node.empty() ? "" : "/" + url_escape(node));
}

bool is_our_topology_object(const Json& object) {
  return object["metadata"]["labels"][kManagedBy].text() == "headroom";
}

std::optional<JsonValue> describe_topology(const Analysis& sample) {
  const NodeCapacity& capacity = sample.facts.capacity;
  if (sample.node.gap_of(Source::kPodList) || capacity.cpus.gap() || capacity.memory.gap() || capacity.devices.gap() ||
      capacity.allocatable.gap())
    return std::nullopt;
  const Machine& machine = *capacity.cpus.value().machine;
  const ResourceList unplaced = unplaced_requests(sample);
  JsonValue zones = JsonValue::array();
  const auto zone_name = [&](std::size_t node) { return fmt::format("node-{}", machine.nodes[node].id); };
  for (std::size_t node = 0; node < machine.nodes.size(); ++node) {
    JsonValue& zone = zones.emplace_back(JsonValue{{"name", zone_name(node)}, {"type", "Node"}});
    for (const auto& [resource, amount] : zone_of(capacity, node)) {
      zone["resources"].push_back({{"name", resource},
                                   {"capacity", amount.capacity.str()},
                                   {"allocatable", amount.allocatable.str()},
                                   {"available", std::max(amount.available - unplaced[resource], Quantity()).str()}});
    }
    for (std::size_t other = 0; other < machine.nodes.size() && !machine.distances.empty(); ++other) {
      zone["costs"].push_back(name_and_value(zone_name(other), machine.distances[node * machine.nodes.size() + other]));
    }
  }
  JsonValue attributes =
      JsonValue::array({name_and_value("topologyManagerPolicy", kTopologyPolicyNames[capacity.policy.value().topology]),
                        name_and_value("topologyManagerScope", kTopologyScopeNames[capacity.policy.value().scope]),
                        name_and_value("nodeTopologyPodsFingerprint", fingerprint_of(sample.node.listed_pods())),
                        name_and_value("nodeTopologyPodsFingerprintMethod", "all")});
  if (machine.nodes.size() > 8)
    attributes.push_back(name_and_value("topologyManagerMaxNUMANodes", std::to_string(machine.nodes.size())));
  return JsonValue{{"apiVersion", "topology.node.k8s.io/v1alpha2"},
                   {"kind", "NodeResourceTopology"},
                   {"attributes", attributes},
                   {"zones", zones}};
}

std::unique_ptr<Publication> publish_topology_object() { return std::make_unique<TopologyObject>(); }

}  // namespace headroom
