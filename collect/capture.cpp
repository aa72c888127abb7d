#include "collect/capture.h"

#include <algorithm>

#include "base/document/json.h"
#include "base/text.h"
#include "kube/objects.h"
#include "model/cpu_set.h"
#include "model/kubelet_policy.h"
#include "model/names.h"
#include "model/node.h"

namespace headroom {
namespace {

using FieldInfo = google::protobuf::FieldDescriptor;

// Far above any real figure, and low enough that sums cannot overflow.
constexpr std::int64_t kLargestAmount = std::int64_t{1} << 60;

Status check_scalar(const google::protobuf::Message& message, const FieldInfo& field) {
  const auto& reflection = *message.GetReflection();
  if (field.cpp_type() == FieldInfo::CPPTYPE_INT64) {
    const std::int64_t value = reflection.GetInt64(message, &field);
    const bool chosen_by_pods = field.name() == "promised_bytes" || field.name() == "virtual_bytes";
    if (value < 0 || (value > kLargestAmount && !chosen_by_pods)) return failure("{}: out of range", field.json_name());
  }
  if (field.cpp_type() == FieldInfo::CPPTYPE_STRING && field.name().ends_with("cpus") &&
      !CpuSet::parse(reflection.GetString(message, &field))) {
    return failure("{}: not a CPU list", field.json_name());
  }
  return {};
}

Status check_usage_total(const v1::DiskUsage& usage) {
  double total = 0;
  const auto add = [&](const auto& items) {
    for (const auto& item : items)
      total += static_cast<double>(std::max({item.bytes(), item.inodes(), item.unwritten_bytes()}));
  };
  add(usage.unowned());
  for (const auto& pod : usage.pods()) add(pod.items());
  return total > static_cast<double>(kLargestAmount) ? failure("usage: out of range") : Status();
}

}  // namespace

Status check_amounts(const google::protobuf::Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldInfo*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldInfo* field : fields) {
    if (field->cpp_type() != FieldInfo::CPPTYPE_MESSAGE) {
      if (!field->is_repeated()) HEADROOM_TRY(check_scalar(message, *field));
    } else if (!field->is_repeated()) {
      HEADROOM_TRY(check_amounts(reflection.GetMessage(message, field)).within(field->json_name()));
    } else {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        HEADROOM_TRY(check_amounts(reflection.GetRepeatedMessage(message, field, i)).within(field->json_name()));
      }
    }
  }
  return {};
}

Status check_history(const v1::History& history) {
  constexpr int kMostSamples = 2000;
  constexpr double kLatestTime = 1e12;
  HEADROOM_TRY(check_amounts(history));
  for (const auto& [key, both] : history.baselines()) {
    const auto in_range = [](std::int64_t amount) { return amount >= 0 && amount <= kLargestAmount; };
    if (!std::ranges::all_of(both.older().amounts(), in_range) ||
        !std::ranges::all_of(both.newer().amounts(), in_range))
      return failure("history: an amount is out of range");
  }
  for (const auto& [key, series] : history.series()) {
    const bool ordered = std::ranges::adjacent_find(series.times(), std::greater_equal()) == series.times().end();
    const bool timely = std::ranges::all_of(series.times(), [&](double time) { return std::abs(time) < kLatestTime; });
    if (!ordered || !timely || series.times_size() != series.values_size() || series.times_size() > kMostSamples) {
      return failure("history: the series {} is not in order", in_quotes(key));
    }
  }
  return {};
}

Status check_snapshot(const v1::Snapshot& snapshot) {
  HEADROOM_TRY(check_amounts(snapshot));
  HEADROOM_TRY(check_usage_total(snapshot.usage()));
  HEADROOM_TRY(check_history(snapshot.history()));
  HEADROOM_TRY(KubeletPolicy::parse(snapshot.kubelet().config()));
  HEADROOM_TRY(KubeletPolicy::parse(snapshot.kubelet().config_after_restart()));
  HEADROOM_TRY(Node::parse(snapshot.node()));
  for (const v1::Pod& pod : snapshot.pods().items()) {
    if (!has_key(pod.metadata().annotations(), kUnreadableAnnotation)) HEADROOM_TRY(Pod::view(pod));
  }
  CpuSet seen;
  for (const v1::Topology::Cpu& cpu : snapshot.topology().cpus()) seen.add(cpu.id());
  if (seen.size() != snapshot.topology().cpus_size())
    return failure("topology: a CPU's id is repeated or out of range");
  return {};
}

std::string encode_capture(const v1::Snapshot& snapshot) { return to_json(snapshot, JsonStyle::kCompact) + "\n"; }

Result<v1::Snapshot> decode_capture(std::string_view text) {
  auto document = Json::parse_document(text);
  if (!document) return document.error();
  // As grpcurl saves the reply of GetSnapshot.
  if ((*document)["snapshot"].is_object()) document = (*document)["snapshot"];
  const auto version = parse_int((*document)["formatVersion"].text());
  if (!version || version < 1 || !(*document)["sources"].is_array()) {
    return failure("it is no capture: give what `headroom capture` wrote, or a node directory");
  }
  if (*version > kSnapshotFormat) {
    return failure("it has formatVersion {}, and this release reads up to {}", *version, kSnapshotFormat);
  }
  v1::Snapshot snapshot;
  HEADROOM_TRY(document->decode(snapshot));
  HEADROOM_TRY(check_snapshot(snapshot));
  return snapshot;
}

}  // namespace headroom
