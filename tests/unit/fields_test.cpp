#include "model/fields.h"

#include "base/document/json.h"
#include "base/file.h"
#include "base/text.h"
#include "cluster/scheduler/candidate.h"
#include "extender/pod_facts.h"
#include "headroom/internal/v1/cluster.pb.h"
#include "kube/objects.h"
#include "kube/pod_wire.h"
#include "kube/schema.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

using google::protobuf::Descriptor;

const google::protobuf::FieldDescriptor* field_named(const Descriptor& message, std::string_view json_name) {
  for (int index = 0; index < message.field_count(); ++index) {
    if (message.field(index)->json_name() == json_name) return message.field(index);
  }
  return nullptr;
}

void check_pod_type(std::string_view type, const Descriptor* message) {
  const auto schema = schema_fields(type.starts_with("[]") ? type = type.substr(2) : type);
  if (schema.empty()) return;
  INFO(std::string(type));
  const auto row = std::ranges::find(pod_fields(), type, &FieldClasses::type);
  REQUIRE(row != pod_fields().end());
  for (const auto& [field, inner] : schema) CHECK_MESSAGE(row->has(field), std::string(field));
  for (const std::string_view field : split_whitespace(row->not_modelled))
    CHECK(field_named(*message, field) != nullptr);
  for (const std::string_view field : split_whitespace(row->modelled)) {
    REQUIRE_MESSAGE(field_named(*message, field) != nullptr, std::string(field));
    check_pod_type(schema.at(field), field_named(*message, field)->message_type());
  }
}

TEST_CASE("each field of the schema has a class, and is read unless it has no effect") {
  check_pod_type("PodSpec", v1::PodSpec::descriptor());
}

std::string fields_set_in(const v1::PodSpec& spec) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::PodSpec::GetReflection()->ListFields(spec, &fields);
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const auto* field : fields) names.push_back(field->json_name());
  return join(names, " ");
}

// A new field fails the first check. Give it a value here, and say whether each projection has to keep it.
TEST_CASE("each projection of a pod keeps the fields that its reader needs") {
  v1::Pod pod;
  REQUIRE(error_of(decode_document(R"(
spec:
  initContainers: [{name: a}]
  containers: [{name: b, resources: {limits: {a.io/gpu: 1}}}]
  resources: {requests: {cpu: 1}}
  overhead: {cpu: 1}
  runtimeClassName: a
  nodeName: a
  priority: 2000000000
  priorityClassName: a
  volumes: [{name: a}]
  tolerations: [{operator: Exists}]
  nodeSelector: {a: b}
  affinity: {nodeAffinity: {}}
  activeDeadlineSeconds: 1
  resourceClaims: [{}]
  os: {name: linux}
  hostNetwork: true
  topologySpreadConstraints: [{}]
  schedulerName: a
  schedulingGates: [{}]
  hostUsers: true
  schedulingGroup: {}
  workloadRef: {}
  preemptionPolicy: Never)",
                                   pod)) == "");
  CHECK(std::ssize(split_whitespace(fields_set_in(pod.spec()))) == v1::PodSpec::descriptor()->field_count());
  CHECK(fields_set_in(Candidate(Cluster(), pod, Origin::kManifest).filtered.pod.spec()) ==
        "nodeName priority tolerations nodeSelector affinity");
  CHECK(fields_set_in(PodFacts(pod).shape.demand().pod.spec()) ==
        "initContainers containers resources priority tolerations os");
}

TEST_CASE("a list of pods reads the same from protobuf as from JSON, as a real API server sent both") {
  CHECK(join(fields_off_the_wire()) == "lastHeartbeatTime");  // which only a Node's conditions have
  std::vector<std::string> from_json;
  std::vector<std::string> from_protobuf;
  const Json list = must(Json::parse(must(read_file(HEADROOM_TESTS_DIR "/fuzz/seeds/dump/pods.json"))));
  for (const Json& pod : list["items"].items()) from_json.push_back(must(decode_pod(pod)).DebugString());
  const std::string page = must(read_file(HEADROOM_TESTS_DIR "/fuzz/seeds/pod-page/pods"));
  const auto read = [&](std::string_view reply, std::size_t piece) {
    from_protobuf.clear();
    PodListStream stream([&](const v1::Pod& pod) { from_protobuf.push_back(pod.DebugString()); });
    for (std::size_t at = 0; at < reply.size(); at += piece) CHECK(stream.feed(reply.substr(at, piece)));
    return stream.finish();
  };
  for (const std::size_t piece : {std::size_t{1}, std::size_t{700}, page.size()}) {
    must(read(page, piece));
    CHECK(join(from_protobuf) == join(from_json));
  }
  CHECK_FALSE(read(page.substr(0, page.size() / 2), 700));
}

TEST_CASE("each field of a VM is read unless it has no effect") {
  for (const FieldClasses& row : vm_fields()) {
    const Descriptor* message = internal::v1::VirtualMachineInstance::Spec::descriptor();
    for (const std::string_view step : split(row.path, '.')) {
      if (!step.empty()) message = field_named(*message, step)->message_type();
    }
    for (const std::string_view names : {row.modelled, row.not_modelled}) {
      for (const std::string_view field : split_whitespace(names))
        CHECK_MESSAGE(field_named(*message, field) != nullptr, std::string(field));
    }
  }
}

}  // namespace
}  // namespace headroom
