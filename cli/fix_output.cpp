#include "cli/fix_output.h"

#include <filesystem>

#include "analysis/fixes/edits.h"
#include "base/file.h"
#include "base/text.h"
#include "kube/api.h"

namespace headroom {
namespace {

std::string content_of(const v1::Edit& edit) {
  if (!edit.evict()) return edit.patch();
  return json_text({{"apiVersion", "policy/v1"},
                    {"kind", "Eviction"},
                    {"metadata", {{"name", edit.name()}, {"namespace", edit.namespace_()}}}});
}

std::string file_name_of(const v1::Edit& edit) {
  std::string name = shorten(lower(edit.evict() ? "eviction" : edit.kind()) +
                                 (edit.has_namespace_() ? "_" + edit.namespace_() : "") + "_" + edit.name(),
                             200);
  std::ranges::replace_if(
      name,
      [](char letter) {
        return !contains("abcdefghijklmnopqrstuvwxyz0123456789-_.", {&letter, 1});
      },
      '_');
  return name + (edit.kind() == kKubeletKind ? ".conf" : ".json");
}

void gather_fixes(const google::protobuf::Message& message, std::vector<v1::Fix>& fixes) {
  if (const auto* fix = google::protobuf::DynamicCastToGenerated<v1::Fix>(&message)) {
    if (std::ranges::count(fixes, fix->summary(), &v1::Fix::summary) == 0) fixes.push_back(*fix);
    return;
  }
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr || field->is_map()) continue;
    if (!field->is_repeated()) gather_fixes(reflection.GetMessage(message, field), fixes);
    for (int index = 0; field->is_repeated() && index < reflection.FieldSize(message, field); ++index)
      gather_fixes(reflection.GetRepeatedMessage(message, field, index), fixes);
  }
}

}  // namespace

std::string command_for(const v1::Edit& edit, const std::string& manifest) {
  const std::string content = shell_word(content_of(edit));
  if (edit.evict()) {
    return fmt::format("echo {} | kubectl create -f - --raw {}", content,
                       shell_word(fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", url_escape(edit.namespace_()),
                                              url_escape(edit.name()))));
  }
  if (edit.kind() == kKubeletKind) return fmt::format("echo {} > 90-headroom.conf", content);
  const bool is_workload =
      edit.kind() != "Node" && edit.kind() != "ResourceQuota" && edit.kind() != "PodDisruptionBudget";
  const std::string patch = "--type json -p " + content;
  if (is_workload && !manifest.empty())
    return fmt::format("kubectl patch --local -f {} -o yaml {}", shell_word(manifest), patch);
  const std::string object = shell_word(lower(edit.kind()) + "/" + edit.name()) +
                             (edit.has_namespace_() ? " -n " + shell_word(edit.namespace_()) : "");
  // The API server lets nobody change these fields of a pod, a Job or a VM's instance.
  if (edit.kind() != "Pod" && edit.kind() != "Job" && edit.kind() != "VirtualMachineInstance")
    return fmt::format("kubectl patch {} {}", object, patch);
  return fmt::format("kubectl get {} -o json | kubectl patch --local -f - -o yaml {}{}", object, patch,
                     edit.kind() == "Pod" ? " | kubectl replace --force -f -" : "");
}

std::vector<v1::Fix> fixes_in(const google::protobuf::Message& answer) {
  std::vector<v1::Fix> fixes;
  gather_fixes(answer, fixes);
  return fixes;
}

Status write_fixes(const google::protobuf::Message& answer, const std::string& directory) {
  std::error_code error;
  // An earlier answer's files would pass for this one's.
  if (std::filesystem::exists(directory, error) && !std::filesystem::is_empty(directory, error))
    return failure("{} is not an empty directory", printable(directory));
  for (int number = 0; const v1::Fix& fix : fixes_in(answer)) {
    const std::string folder = fmt::format("{}/fix-{}", directory, ++number);
    if (std::filesystem::create_directories(folder, error); error)
      return failure("{}: {}", printable(folder), error.message());
    std::string readme = printable(fix.summary()) + "\n";
    for (const std::string& each : fix.side_effects()) readme += fmt::format("- {}\n", printable(each));
    for (const v1::Edit& edit : fix.edits()) {
      HEADROOM_TRY(write_atomically(folder + "/" + file_name_of(edit), content_of(edit) + "\n", 0644));
      readme += fmt::format("\n{}\n", printable(command_for(edit)));
    }
    HEADROOM_TRY(write_atomically(folder + "/README.txt", readme, 0644));
  }
  return {};
}

}  // namespace headroom
