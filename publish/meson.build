publish_sources = files(
  'events.cpp', 'node_patch.cpp', 'node_status.cpp', 'pacer.cpp', 'publisher.cpp', 'taint.cpp', 'topology_object.cpp',
)

publish_dependencies = [node_summary, kube]
publish = declare_dependency(
  link_with: static_library('publish', publish_sources, dependencies: publish_dependencies),
  dependencies: publish_dependencies,
)
