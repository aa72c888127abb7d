kubelet_sources = files(
  'config.cpp', 'config_change.cpp', 'cpu_checkpoint.cpp', 'device_checkpoint.cpp', 'embedded.cpp', 'flags.cpp',
  'keys.cpp', 'memory_checkpoint.cpp', 'openshift.cpp', 'performance_profile.cpp', 'pod_resources.cpp', 'reader.cpp',
  'settings.cpp', 'wrappers.cpp',
)

kubelet_dependencies = [model, document, rpc]
kubelet = declare_dependency(
  link_with: static_library('kubelet', kubelet_sources, wire_proto.process('pod_resources.proto'), dependencies: kubelet_dependencies),
  dependencies: kubelet_dependencies,
)
