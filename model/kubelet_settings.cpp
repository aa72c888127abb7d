#include "model/kubelet_settings.h"

#include <google/protobuf/reflection.h>

#include <fmt/core.h>

#include "base/text.h"

namespace headroom {
namespace {

using Field = google::protobuf::FieldDescriptor;

std::string setting_text(const google::protobuf::Message& message, const Field* field) {
  const auto& reflection = *message.GetReflection();
  if (field->cpp_type() == Field::CPPTYPE_BOOL) return reflection.GetBool(message, field) ? "true" : "false";
  if (field->cpp_type() == Field::CPPTYPE_INT32) return std::to_string(reflection.GetInt32(message, field));
  if (!field->is_repeated()) return reflection.GetString(message, field);
  const auto items = reflection.GetRepeatedFieldRef<std::string>(message, field);
  std::vector<std::string> parts;
  parts.reserve(static_cast<std::size_t>(items.size()));
  for (const std::string& item : items) parts.push_back(item);
  return join(parts, ",");
}

}  // namespace

std::map<std::string, std::string> flatten_settings(const v1::KubeletConfiguration& config) {
  const auto& reflection = *v1::KubeletConfiguration::GetReflection();
  std::vector<const Field*> fields;
  reflection.ListFields(config, &fields);
  std::map<std::string, std::string> settings;
  for (const Field* field : fields) {
    if (field->number() == v1::KubeletConfiguration::kReservedMemoryFieldNumber) continue;
    if (!field->is_map()) settings[field->json_name()] = setting_text(config, field);
    for (int i = 0; field->is_map() && i < reflection.FieldSize(config, field); ++i) {
      const auto& entry = reflection.GetRepeatedMessage(config, field, i);
      const std::string key = setting_text(entry, field->message_type()->map_key());
      settings[fmt::format("{}[{}]", field->json_name(), key)] =
          setting_text(entry, field->message_type()->map_value());
    }
  }
  for (const auto& each : config.reserved_memory()) {
    for (const auto& [resource, amount] : each.limits())
      settings[fmt::format("reservedMemory[{}:{}]", each.numa_node(), resource)] = amount;
  }
  return settings;
}

}  // namespace headroom
