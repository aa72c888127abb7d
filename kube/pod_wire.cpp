// v1::Pod has the fields of Kubernetes' Pod under other numbers. A table renumbers them, and protobuf does the rest.
#include "kube/pod_wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <simdjson.h>

#include <map>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "kube/objects.h"

namespace headroom {
namespace {

namespace pb = google::protobuf;

constexpr std::string_view kMagic{"k8s\0", 4};

// Each field is "NUMBER name [Type]". A type with no row keeps none of its fields. The name "-" marks an embedded type.
constexpr auto kUpstreamTypes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Pod", "1 metadata ObjectMeta, 2 spec PodSpec, 3 status PodStatus"},
    {"ObjectMeta",
     "1 name, 3 namespace, 5 uid, 6 resourceVersion, 7 generation, 8 creationTimestamp Time, 9 deletionTimestamp Time, "
     "11 labels, 12 annotations Annotations, 13 ownerReferences OwnerReference, 14 finalizers"},
    {"Annotations", "1 key, 2 value"},
    {"OwnerReference", "1 kind, 3 name, 4 uid, 5 apiVersion, 6 controller"},
    {"PodSpec",
     "1 volumes Volume, 2 containers Container, 5 activeDeadlineSeconds, 7 nodeSelector, 10 nodeName, 11 hostNetwork, "
     "18 affinity Affinity, 19 schedulerName, 20 initContainers Container, 22 tolerations, 24 priorityClassName, "
     "25 priority, 29 runtimeClassName, 31 preemptionPolicy, 32 overhead ResourceList, 33 topologySpreadConstraints, "
     "36 os, 37 hostUsers, 38 schedulingGates, 39 resourceClaims Named, 40 resources Resources, "
     "42 workloadRef Present, 43 schedulingGroup Present"},
    {"Named", "1 name"},
    {"Container",
     "1 name, 6 ports Port, 8 resources Resources, 9 volumeMounts VolumeMount, 24 restartPolicy, "
     "25 restartPolicyRules RestartRule"},
    {"Port", "2 hostPort, 3 containerPort, 4 protocol, 5 hostIP"},
    {"VolumeMount", "8 bindMountOptions"},
    {"RestartRule", "1 action"},
    {"Resources", "1 limits ResourceList, 2 requests ResourceList"},
    {"ResourceList", "1 key, 2 value Quantity"},
    {"Volume", "1 name, 2 - VolumeSource"},
    {"VolumeSource",
     "2 emptyDir EmptyDir, 3 gcePersistentDisk Present, 4 awsElasticBlockStore Present, 5 gitRepo Present, "
     "8 iscsi Present, 10 persistentVolumeClaim Claim, 11 rbd Present, 13 cinder Present, 19 configMap Present, "
     "20 vsphereVolume Present, 22 azureDisk Present, 24 portworxVolume Present, 29 ephemeral Ephemeral, "
     "30 image Present"},
    {"EmptyDir", "1 medium, 2 sizeLimit Quantity"},
    {"Claim", "1 claimName"},
    {"Ephemeral", "1 volumeClaimTemplate ClaimTemplate"},
    {"ClaimTemplate", "2 spec ClaimSpec"},
    {"ClaimSpec", "5 storageClassName"},
    {"Affinity", "1 nodeAffinity NodeAffinity, 2 podAffinity PodAffinity, 3 podAntiAffinity PodAffinity"},
    {"NodeAffinity", "1 requiredDuringSchedulingIgnoredDuringExecution"},
    {"PodAffinity",
     "1 requiredDuringSchedulingIgnoredDuringExecution PodTerm, "
     "2 preferredDuringSchedulingIgnoredDuringExecution WeightedPodTerm"},
    {"WeightedPodTerm", "2 podAffinityTerm PodTerm"},
    {"PodTerm",
     "1 labelSelector, 2 namespaces, 3 topologyKey, 4 namespaceSelector, 5 matchLabelKeys, 6 mismatchLabelKeys"},
    {"PodStatus",
     "1 phase, 2 conditions Condition, 3 message, 4 reason, 7 startTime Time, 8 containerStatuses ContainerStatus, "
     "9 qosClass, 10 initContainerStatuses ContainerStatus, 11 nominatedNodeName, "
     "13 ephemeralContainerStatuses ContainerStatus, 14 resize, 19 allocatedResources ResourceList, "
     "20 resources Resources, 21 nodeAllocatableResourceClaimStatuses Present"},
    {"Condition", "1 type, 2 status, 4 lastTransitionTime Time, 5 reason, 6 message"},
    {"ContainerStatus",
     "1 name, 2 state State, 8 containerID, 10 allocatedResources ResourceList, 11 resources Resources"},
    {"State", "2 running Running, 3 terminated Terminated"},
    {"Running", "1 startedAt Time"},
    {"Terminated", "3 reason, 5 startedAt Time, 6 finishedAt Time"},
});

struct Rule {
  enum class Form { kDropped, kCopied, kMessage, kEmbedded, kTime, kQuantity };

  Form form = Form::kDropped;
  const pb::FieldDescriptor* field = nullptr;
  std::vector<Rule> inner;  // by upstream's number
};

// A message with the same numbers on both sides, at any depth, loses only the fields that Headroom does not have.
void keep_numbers(Rule& rule) {
  const pb::Descriptor* message = rule.field->is_map() ? nullptr : rule.field->message_type();
  rule.form = message == nullptr ? Rule::Form::kCopied : Rule::Form::kMessage;
  for (int index = 0; message != nullptr && index < message->field_count(); ++index) {
    const auto number = static_cast<std::size_t>(message->field(index)->number());
    rule.inner.resize(std::max(rule.inner.size(), number + 1));
    rule.inner[number].field = message->field(index);
    keep_numbers(rule.inner[number]);
  }
}

// A field with no type has the same numbers on both sides.
std::vector<Rule> rules_for(std::string_view type, const pb::Descriptor& message) {
  std::vector<Rule> rules;
  const auto* row = std::ranges::find(kUpstreamTypes, type, &decltype(kUpstreamTypes)::value_type::first);
  if (row == kUpstreamTypes.end()) return rules;
  for (const std::string_view entry : split(row->second, ',')) {
    const std::vector<std::string_view> words = split_whitespace(entry);
    const auto number = static_cast<std::size_t>(parse_int(words[0]).value_or(0));
    rules.resize(std::max(rules.size(), number + 1));
    Rule& rule = rules[number];
    for (int index = 0; index < message.field_count(); ++index) {
      if (message.field(index)->json_name() == words[1]) rule.field = message.field(index);
    }
    if (words.size() == 2) {
      keep_numbers(rule);
      continue;
    }
    rule.form = words[1] == "-"          ? Rule::Form::kEmbedded
                : words[2] == "Time"     ? Rule::Form::kTime
                : words[2] == "Quantity" ? Rule::Form::kQuantity
                                         : Rule::Form::kMessage;
    if (rule.form == Rule::Form::kEmbedded) rule.inner = rules_for(words[2], message);
    if (rule.form == Rule::Form::kMessage) rule.inner = rules_for(words[2], *rule.field->message_type());
  }
  return rules;
}

const std::vector<Rule>& pod_rules() {
  static const std::vector<Rule> kRules = rules_for("Pod", *v1::Pod::descriptor());
  return kRules;
}

struct WireField {
  std::uint32_t number = 0;
  bool is_number = false;
  std::uint64_t value = 0;
  std::string_view bytes;
};

Error no_list() { return failure("the reply is no Kubernetes list"); }

pb::io::CodedInputStream input_of(std::string_view bytes) {
  return pb::io::CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
}

// Kubernetes' messages have only varints and fields with a length. False for anything else.
template <class Visit>
bool for_each_field(std::string_view message, Visit visit) {
  pb::io::CodedInputStream input = input_of(message);
  while (const std::uint32_t tag = input.ReadTag()) {
    WireField field{.number = tag >> 3U, .is_number = (tag & 7U) == 0};
    if ((!field.is_number && (tag & 7U) != 2) || !input.ReadVarint64(&field.value)) return false;
    if (!field.is_number) {
      field.bytes = message.substr(static_cast<std::size_t>(input.CurrentPosition()), field.value);
      if (field.bytes.size() != field.value || !input.Skip(static_cast<int>(field.value))) return false;
    }
    if (!visit(field)) return false;
  }
  return input.ConsumedEntireMessage();
}

WireField field_of(std::string_view message, std::uint32_t number) {
  WireField found;
  for_each_field(message, [&](const WireField& each) {
    if (each.number == number) found = each;
    return true;
  });
  return found;
}

void append_field(const Rule& rule, const WireField& field, std::string& out) {
  std::array<std::uint8_t, 20> head{};
  const auto tag = static_cast<std::uint32_t>(rule.field->number()) << 3U | (field.is_number ? 0U : 2U);
  const std::uint8_t* end = pb::io::CodedOutputStream::WriteVarint64ToArray(
      field.is_number ? field.value : field.bytes.size(), pb::io::CodedOutputStream::WriteTagToArray(tag, head.data()));
  out.append(reinterpret_cast<const char*>(head.data()), static_cast<std::size_t>(end - head.data()))
      .append(field.bytes);
}

bool renumber(std::string_view upstream, const std::vector<Rule>& rules, std::string& out) {
  return for_each_field(upstream, [&](const WireField& field) {
    if (field.number >= rules.size()) return true;
    const Rule& rule = rules[field.number];
    std::string text;
    switch (rule.form) {
      case Rule::Form::kDropped:
        return true;
      case Rule::Form::kEmbedded:
        return renumber(field.bytes, rule.inner, out);
      case Rule::Form::kCopied:
        // The API server stores any bytes in a string, and one pod's must not spoil the list.
        if (rule.field->type() != pb::FieldDescriptor::TYPE_STRING || simdjson::validate_utf8(field.bytes))
          append_field(rule, field, out);
        return true;
      case Rule::Form::kQuantity:
        text = field_of(field.bytes, 1).bytes;
        break;
      case Rule::Form::kTime:
        if (!field.bytes.empty()) text = format_instant(from_unix(static_cast<double>(field_of(field.bytes, 1).value)));
        break;
      case Rule::Form::kMessage:
        if (!renumber(field.bytes, rule.inner, text)) return false;
    }
    append_field(rule, {.bytes = text}, out);
    return true;
  });
}

void strike_filled(const std::vector<Rule>& rules, std::map<const pb::FieldDescriptor*, bool>& filled) {
  for (const Rule& rule : rules) {
    if (rule.field != nullptr) filled[rule.field] = true;
    if (rule.form == Rule::Form::kMessage) {
      const pb::Descriptor& message = *rule.field->message_type();
      for (int index = 0; index < message.field_count(); ++index) filled.emplace(message.field(index), false);
    }
    strike_filled(rule.inner, filled);
  }
}

}  // namespace

bool is_protobuf(std::string_view reply) { return reply.starts_with(kMagic); }

Status PodListStream::read_pod(std::string_view upstream) {
  renumbered_.clear();
  bool parsed = renumber(upstream, pod_rules(), renumbered_);
  with_scratch_pod([&](v1::Pod& pod) {
    parsed = parsed && pod.ParseFromString(renumbered_);
    finish_listed_pod(pod);
    if (parsed) visit_(pod);
  });
  return parsed ? Status() : no_list();
}

// The envelope's field 2 is the list, whose field 1 is its metadata and whose field 2 is a pod.
Result<std::size_t> PodListStream::read_field(std::string_view bytes) {
  constexpr std::size_t kLongestHead = 15;
  pb::io::CodedInputStream input = input_of(bytes);
  std::uint32_t tag = 0;
  std::uint64_t size = 0;
  if (!input.ReadVarint32(&tag) || !input.ReadVarint64(&size))
    return bytes.size() < kLongestHead ? Result(std::size_t{0}) : no_list();
  const auto head = static_cast<std::size_t>(input.CurrentPosition());
  if ((tag & 7U) != 2) return no_list();
  if (left_in_list_ == 0 && tag >> 3U == 2) {
    left_in_list_ = static_cast<std::int64_t>(std::min<std::uint64_t>(size, INT64_MAX));
    return head;
  }
  if (size > kMaxFileBytes) return no_list();
  if (bytes.size() < head + size) return std::size_t{0};
  if (left_in_list_ == 0) return head + size;
  left_in_list_ -= static_cast<std::int64_t>(head + size);
  const std::string_view field = bytes.substr(head, size);
  if (tag >> 3U == 1) page_ = {std::string(field_of(field, 2).bytes), std::string(field_of(field, 3).bytes)};
  if (tag >> 3U == 2) HEADROOM_TRY(read_pod(field));
  return left_in_list_ < 0 ? Result<std::size_t>(no_list()) : head + size;
}

Status PodListStream::feed(std::string_view piece) {
  std::string_view rest = pending_.append(piece);
  if (!past_magic_ && rest.size() < kMagic.size()) return {};
  if (!std::exchange(past_magic_, true)) rest.remove_prefix(kMagic.size());
  for (std::size_t read = 1; read > 0; rest.remove_prefix(read)) HEADROOM_TRY(read_field(rest).to(read));
  pending_.erase(0, pending_.size() - rest.size());
  return {};
}

Result<ListPage> PodListStream::finish() const {
  if (!page_ || left_in_list_ != 0 || !pending_.empty()) return no_list();
  return *page_;
}

std::vector<std::string> fields_off_the_wire() {
  std::map<const pb::FieldDescriptor*, bool> filled;
  strike_filled(pod_rules(), filled);
  std::set<std::string> names;
  for (const auto& [field, is_filled] : filled) {
    if (!is_filled) names.insert(field->json_name());
  }
  return {names.begin(), names.end()};
}

}  // namespace headroom
