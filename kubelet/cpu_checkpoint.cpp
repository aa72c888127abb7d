#include "kubelet/checkpoint.h"

#include <map>

#include "base/document/json.h"
#include "base/text.h"
#include "kubelet/checksum.h"
#include "model/cpu_set.h"

namespace headroom {
namespace {

using CheckpointEntries = std::map<std::string, std::map<std::string, std::string>>;

// Version 3 hashes its pod entries, even where it has none and so looks like version 2.
std::uint32_t cpu_checksum(const v1::CpuCheckpoint& checkpoint, const CheckpointEntries& entries, bool version_3) {
  std::vector<std::string> pods;
  for (const auto& [uid, containers] : entries) {
    std::vector<std::string> items;
    for (const auto& [name, cpus] : containers) items.push_back(fmt::format("{}:{}", name, cpus));
    pods.push_back(fmt::format("{}:map[{}]", uid, join(items, " ")));
  }
  return checkpoint_checksum(
      fmt::format("(*state.CPUManagerCheckpoint){{PolicyName:(string){} DefaultCPUSet:(string){} "
                  "Entries:(map[string]map[string]string)map[{}]{} Checksum:(checksum.Checksum)0}}",
                  checkpoint.policy_name(), checkpoint.default_cpus(), join(pods, " "),
                  version_3 ? " PodEntries:(state.PodCPUAssignments)map[]" : ""));
}

Result<v1::CpuCheckpoint> decode_checkpoint(std::string_view text) {
  const auto file = Json::parse(text);
  const auto state = file ? checkpoint_state(*file) : file;
  if (!state) return state.error();

  v1::CpuCheckpoint checkpoint;
  checkpoint.set_policy_name((*state)["policyName"].text());
  checkpoint.set_default_cpus((*state)["defaultCpuSet"].text());
  if (!CpuSet::parse(checkpoint.default_cpus())) return failure("defaultCpuSet is not a CPU list");
  CheckpointEntries entries;
  bool version_2 = (*file)["data"].is_null() && (*state)["podEntries"].is_null();
  for (const auto& [uid, containers] : (*state)["entries"].members()) {
    auto& of_pod = entries[uid];
    // Version 1 has only container ids.
    if (!containers.is_object()) of_pod[""] = containers.text();
    version_2 = version_2 && containers.is_object();
    for (const auto& [name, cpus] : containers.members()) of_pod[name] = cpus.text();
  }
  const auto stored = parse_int((*file)["checksum"].text());
  checkpoint.set_version_3((*file)["data"].is_null() && !(*state)["podEntries"].is_null());
  if (version_2 && stored.value_or(0) != 0) {
    checkpoint.set_version_3(stored == cpu_checksum(checkpoint, entries, true));
    checkpoint.set_checksum_matches(checkpoint.version_3() || stored == cpu_checksum(checkpoint, entries, false));
  }
  if (const auto matches = data_checksum_matches(*file)) checkpoint.set_checksum_matches(*matches);
  for (const auto& [uid, pod] : (*state)["podEntries"].members()) entries[uid][""] = pod["cpuSet"].text();
  for (const auto& [uid, containers] : entries) {
    for (const auto& [name, cpus] : containers) {
      if (!CpuSet::parse(cpus)) return failure("the entry of container {} is not a CPU list", in_quotes(name));
      v1::CpuCheckpoint::Entry& entry = *checkpoint.add_entries();
      entry.set_pod_uid(uid);
      entry.set_container(name);
      entry.set_cpus(cpus);
    }
  }
  return checkpoint;
}

}  // namespace

v1::CpuCheckpoint parse_cpu_checkpoint(std::string_view text) { return or_damage(decode_checkpoint(text)); }

}  // namespace headroom
