kubelet_sources = files(
  'checkpoint.cpp', 'config.cpp', 'config_check.cpp', 'flags.cpp', 'pod_resources.cpp', 'reader.cpp',
)

kubelet_dependencies = [model, document, rpc]
kubelet = declare_dependency(
  link_with: static_library('kubelet', kubelet_sources, wire_proto.process('pod_resources.proto'), dependencies: kubelet_dependencies),
  dependencies: kubelet_dependencies,
)
