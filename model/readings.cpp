#include "model/readings.h"

namespace headroom {

ListedPod::ListedPod(v1::Pod source)
    : object(std::move(source)),
      name(qualified_name(object.metadata())),
      uid(uid_on_node(object)),
      parsed(is_finished(object) ? Result<Pod>(Error()) : Pod::view(object)) {}

Readings::Readings(v1::Snapshot whole) : snapshot(std::move(whole)) {
  if (snapshot.has_pods()) set_pods(std::move(*snapshot.mutable_pods()));
}

void Readings::set_pods(v1::Pods all) {
  pods.clear();
  for (v1::Pod& pod : *all.mutable_items()) pods.push_back(std::make_shared<const ListedPod>(std::move(pod)));
  all.clear_items();
  *snapshot.mutable_pods() = all;
}

v1::Snapshot Readings::capture() const {
  v1::Snapshot whole = snapshot;
  for (const auto& pod : pods) *whole.mutable_pods()->add_items() = pod->object;
  return whole;
}

}  // namespace headroom
