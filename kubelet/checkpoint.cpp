#include "kubelet/checkpoint.h"

#include <map>

#include "base/text.h"
#include "document/json.h"
#include "model/cpu_set.h"

namespace headroom {
namespace {

using CheckpointEntries = std::map<std::string, std::map<std::string, std::string>>;

// FNV-1a over the text that Go prints for the version 2 structure.
std::uint32_t checkpoint_checksum(const std::string& policy, const std::string& shared,
                                  const CheckpointEntries& entries) {
  std::vector<std::string> pods;
  for (const auto& [uid, containers] : entries) {
    std::vector<std::string> items;
    for (const auto& [name, cpus] : containers) items.push_back(fmt::format("{}:{}", name, cpus));
    pods.push_back(fmt::format("{}:map[{}]", uid, join(items, " ")));
  }
  const std::string text = fmt::format(
      "(*state.CPUManagerCheckpoint){{PolicyName:(string){} DefaultCPUSet:(string){} "
      "Entries:(map[string]map[string]string)map[{}] Checksum:(checksum.Checksum)0}}",
      policy, shared, join(pods, " "));
  std::uint32_t hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return hash;
}

Result<v1::CpuCheckpoint> decode_checkpoint(std::string_view text) {
  const auto file = Json::parse(text);
  if (!file) return file.error();
  // Version 4 keeps the authoritative content as a string.
  const auto state = (*file)["data"].is_null() ? file : Json::parse((*file)["data"].text());
  if (!state) return state.error();
  if (!state->is_object()) return failure("it is not a JSON object");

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
  if (version_2 && stored.value_or(0) != 0) {
    checkpoint.set_checksum_matches(stored ==
                                    checkpoint_checksum(checkpoint.policy_name(), checkpoint.default_cpus(), entries));
  }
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

v1::CpuCheckpoint parse_checkpoint(std::string_view text) {
  auto decoded = decode_checkpoint(text);
  if (decoded) return *std::move(decoded);
  v1::CpuCheckpoint damaged;
  damaged.set_damage(decoded.error().message);
  return damaged;
}

}  // namespace headroom
