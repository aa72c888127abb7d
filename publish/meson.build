publish_sources = files(
  'admission_record.cpp', 'annotation.cpp', 'counted_pods.cpp', 'events.cpp', 'node_patch.cpp', 'node_status.cpp',
  'pacer.cpp', 'publisher.cpp', 'read_back.cpp', 'taint.cpp', 'topology_object.cpp',
)

publish_dependencies = [analysis, kube]
publish = declare_dependency(
  link_with: static_library('publish', publish_sources, dependencies: publish_dependencies),
  dependencies: publish_dependencies,
)
