// Edits of objects: how they are written, and how they are applied to a copy.
#pragma once

#include "base/document/writer.h"
#include "headroom/v1/fit.pb.h"
#include "model/pod.h"

namespace headroom {

inline constexpr const char* kKubeletKind = "KubeletConfiguration";

// One operation of a JSON Patch. `value` is left out if it is null.
JsonValue operation(const char* op, const std::string& path, const JsonValue& value = {});
// A key as part of a path.
std::string path_key(const std::string& key);

v1::Edit patch_edit(const std::string& kind, std::string_view ns, const std::string& name, const JsonValue& operations);
v1::Edit drop_in_edit(const std::string& node, JsonValue settings);
v1::Edit evict_edit(const v1::ObjectMeta& pod);
// Joins it to an earlier edit of the same object, if there is one.
void add_edit(const v1::Edit& edit, std::vector<v1::Edit>& edits);

// The operations' paths start with `from`, which stands for `to` in the message.
Status apply_patch(const v1::Edit& edit, google::protobuf::Message& object, const std::string& from = "",
                   const std::string& to = "");

}  // namespace headroom
