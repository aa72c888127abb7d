#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "headroom/internal/v1/files.pb.h"
#include "kubelet/checkpoint.h"
#include "kubelet/checksum.h"

namespace headroom {
namespace {

// Go prints a map in the order of its keys.
template <class Describe>
std::string go_map(const Json& object, Describe describe, bool numeric = false) {
  auto members = object.members();
  std::ranges::sort(members, {},
                    [&](const auto& each) { return std::pair(numeric ? each.first.size() : 0, each.first); });
  std::vector<std::string> items;
  items.reserve(members.size());
  for (const auto& [key, value] : members) items.push_back(key + ":" + describe(value));
  return "map[" + join(items, " ") + "]";
}

template <class Describe>
std::string go_slice(const Json& list, Describe describe) {
  std::vector<std::string> items;
  for (const Json& item : list.items()) items.push_back(std::invoke(describe, item));
  return list.is_null() ? "<nil>" : "[" + join(items, " ") + "]";
}

std::uint32_t memory_checksum(const Json& state) {
  const auto table = [](const Json& each) {
    return fmt::format(
        "<*>{{TotalMemSize:(uint64){} SystemReserved:(uint64){} Allocatable:(uint64){} Reserved:(uint64){} "
        "Free:(uint64){}}}",
        each["total"].text(), each["systemReserved"].text(), each["allocatable"].text(), each["reserved"].text(),
        each["free"].text());
  };
  const auto node = [&](const Json& each) {
    return fmt::format(
        "<*>{{NumberOfAssignments:(int){} MemoryMap:(map[v1.ResourceName]*state.MemoryTable){} Cells:([]int){}}}",
        each["numberOfAssignments"].text(), go_map(each["memoryMap"], table), go_slice(each["cells"], &Json::text));
  };
  const auto block = [](const Json& each) {
    return fmt::format("{{NUMAAffinity:([]int){} Type:(v1.ResourceName){} Size:(uint64){}}}",
                       go_slice(each["numaAffinity"], &Json::text), each["type"].text(), each["size"].text());
  };
  const auto pod = [&](const Json& each) {
    return go_map(each, [&](const Json& blocks) { return go_slice(blocks, block); });
  };
  return checkpoint_checksum(fmt::format(
      "(*state.MemoryManagerCheckpoint){{PolicyName:(string){} MachineState:(state.NUMANodeMap){} "
      "Entries:(state.ContainerMemoryAssignments){} Checksum:(checksum.Checksum)0}}",
      state["policyName"].text(), go_map(state["machineState"], node, true), go_map(state["entries"], pod)));
}

Status add_memory_node(const std::string& id, const Json& object, v1::MemoryCheckpoint::Numa& numa) {
  internal::v1::MemoryNodeState state;
  HEADROOM_TRY(object.decode(state));
  const auto number = parse_int(id);
  if (!number || *number < 0 || *number > 4096) return failure("{} is not a NUMA node", in_quotes(id));
  numa.set_id(static_cast<int>(*number));
  numa.set_assignments(state.number_of_assignments());
  *numa.mutable_cells() = state.cells();
  for (const auto& [resource, table] :
       std::map<std::string, v1::MemoryCheckpoint::Table>(state.memory_map().begin(), state.memory_map().end())) {
    (*numa.add_tables() = table).set_resource(resource);
  }
  return {};
}

Result<v1::MemoryCheckpoint> decode_memory_checkpoint(std::string_view text) {
  const auto file = Json::parse(text);
  const auto state = file ? checkpoint_state(*file) : file;
  if (!state) return state.error();
  v1::MemoryCheckpoint checkpoint;
  checkpoint.set_policy_name((*state)["policyName"].text());
  for (const auto& [id, node] : (*state)["machineState"].members())
    HEADROOM_TRY(add_memory_node(id, node, *checkpoint.add_numa()).within("machineState"));
  for (const auto& [uid, containers] : (*state)["entries"].members()) {
    for (const auto& [name, blocks] : containers.members()) {
      for (const Json& each : blocks.items()) {
        internal::v1::MemoryBlock read;
        HEADROOM_TRY(each.decode(read).within("entries"));
        v1::MemoryCheckpoint::Block& block = *checkpoint.add_blocks();
        block.set_pod_uid(uid);
        block.set_container(name);
        *block.mutable_numa_nodes() = read.numa_affinity();
        block.set_resource(read.type());
        block.set_bytes(read.size());
      }
    }
  }
  if ((*file)["data"].is_null() && (*state)["podEntries"].is_null() && parse_int((*file)["checksum"].text()) > 0) {
    checkpoint.set_checksum_matches(parse_int((*file)["checksum"].text()) == memory_checksum(*state));
  }
  if (const auto matches = data_checksum_matches(*file)) checkpoint.set_checksum_matches(*matches);
  return checkpoint;
}

}  // namespace

v1::MemoryCheckpoint parse_memory_checkpoint(std::string_view text) {
  return or_damage(decode_memory_checkpoint(text));
}

}  // namespace headroom
