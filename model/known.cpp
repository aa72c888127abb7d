#include "model/known.h"

#include <fmt/core.h>

namespace headroom {
namespace {

struct SourceWords {
  const char* name;
  const char* supply;  // how to give it to Headroom
};

constexpr const char* kByAgent = "run the agent";

// In the order of Source.
constexpr std::array<SourceWords, kSourceNames.words.size()> kSourceWords{{
    {"the CPU topology", "add topology.xml, from lstopo"},
    {"the kubelet's configuration", "add kubelet.yaml"},
    {"the kubelet's /configz", "set kubeletUrl"},
    {"the CPU Manager's checkpoint", "add cpu_manager_state"},
    {"the Memory Manager's checkpoint", "add memory_manager_state"},
    {"the Device Manager's checkpoint", "add kubelet_internal_checkpoint"},
    {"the kubelet's list of assignments", kByAgent},
    {"the container runtime", kByAgent},
    {"the pods' cgroups", kByAgent},
    {"the list of pods", "add pods.yaml"},
    {"the Node", "add node.yaml"},
    {"the disks' free space", "add stats-summary.json"},
    {"the use of memory and PIDs", "add stats-summary.json"},
    {"the pods' use of disk", "add stats-summary.json"},
    {"the persistent volumes' free space", kByAgent},
    {"the agent's history", kByAgent},
}};

}  // namespace

std::string source_in_words(Source source) { return kSourceWords.at(static_cast<std::size_t>(source)).name; }

std::string how_to_supply(Source source) { return kSourceWords.at(static_cast<std::size_t>(source)).supply; }

std::string Gap::in_words() const { return fmt::format("{}: {}", source_in_words(source), detail); }

}  // namespace headroom
