#include "analysis/fixes/edits.h"

#include "base/document/json.h"
#include "base/text.h"

namespace headroom {

JsonValue operation(const char* op, const std::string& path, const JsonValue& value) {
  JsonValue made{{"op", op}, {"path", path}};
  if (!value.is_null()) made["value"] = value;
  return made;
}

std::string path_key(const std::string& key) { return replace_all(replace_all(key, "~", "~0"), "/", "~1"); }

v1::Edit patch_edit(const std::string& kind, std::string_view ns, const std::string& name,
                    const JsonValue& operations) {
  v1::Edit edit;
  edit.set_kind(kind);
  if (!ns.empty()) edit.set_namespace_(std::string(ns));
  edit.set_name(name);
  edit.set_patch(json_text(operations));
  return edit;
}

v1::Edit drop_in_edit(const std::string& node, JsonValue settings) {
  settings["apiVersion"] = "kubelet.config.k8s.io/v1beta1";
  settings["kind"] = kKubeletKind;
  return patch_edit(kKubeletKind, "", node, settings);
}

v1::Edit evict_edit(const v1::ObjectMeta& pod) {
  v1::Edit edit;
  edit.set_kind("Pod");
  edit.set_namespace_(std::string(namespace_of(pod)));
  edit.set_name(pod.name());
  edit.set_evict(true);
  return edit;
}

void add_edit(const v1::Edit& edit, std::vector<v1::Edit>& edits) {
  const auto earlier = std::ranges::find_if(edits, [&](const v1::Edit& each) {
    return each.has_patch() && each.kind() == edit.kind() && each.namespace_() == edit.namespace_() &&
           each.name() == edit.name();
  });
  if (earlier == edits.end() || !edit.has_patch()) return edits.push_back(edit);
  JsonValue joined = JsonValue::parse(earlier->patch());
  const JsonValue more = JsonValue::parse(edit.patch());
  if (joined.is_array()) {
    joined.insert(joined.end(), more.begin(), more.end());
  } else {
    joined.merge_patch(more);
  }
  earlier->set_patch(json_text(joined));
}

Status apply_patch(const v1::Edit& edit, google::protobuf::Message& object, const std::string& from,
                   const std::string& to) {
  JsonValue operations = JsonValue::parse(edit.patch());
  for (JsonValue& each : operations) {
    for (const char* key : {"path", "from"}) {
      if (each.contains(key)) each[key] = to + each[key].get<std::string>().substr(from.size());
    }
  }
  JsonValue document = JsonValue::parse(to_json(object, JsonStyle::kCompact));
  try {
    document = document.patch(operations);
  } catch (const JsonValue::exception& error) {
    return Error{error.what()};
  }
  object.Clear();
  return decode_document(json_text(document), object);
}

}  // namespace headroom
