// How the kubelet seals its checkpoints. Internal to this folder.
#pragma once

#include "base/document/json.h"
#include "base/text.h"

namespace headroom {

// FNV-1a, over the text that Go prints for the structure.
inline std::uint32_t checkpoint_checksum(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return hash;
}

// From 1.37 the authoritative content is a string in the file.
inline Result<Json> checkpoint_state(const Json& file) {
  auto state = file["data"].is_null() ? file : Json::parse(file["data"].text());
  if (state && !state->is_object()) return failure("it is not a JSON object");
  return state;
}

// Absent for a file without that string.
inline std::optional<bool> data_checksum_matches(const Json& file) {
  if (file["data"].is_null() || file["dataChecksum"].is_null()) return std::nullopt;
  return parse_int(file["dataChecksum"].text()) == checkpoint_checksum("(string)" + file["data"].text());
}

// A file that the kubelet could not parse is a fact about the node.
template <class Checkpoint>
Checkpoint or_damage(Result<Checkpoint> decoded) {
  if (decoded) return *std::move(decoded);
  Checkpoint damaged;
  damaged.set_damage(decoded.error().message);
  return damaged;
}

}  // namespace headroom
