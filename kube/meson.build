kube_sources = files(
  'client.cpp', 'cluster.cpp', 'cluster_objects.cpp', 'credentials.cpp', 'described_node.cpp', 'exec_plugin.cpp',
  'kuberc.cpp', 'list.cpp', 'manifest.cpp', 'node_view.cpp', 'object_stream.cpp', 'objects.cpp', 'pod_sets.cpp',
  'pod_wire.cpp', 'port_forward.cpp', 'reflector.cpp', 'schema.cpp', 'subjects.cpp', 'vm_manifest.cpp',
)

kube_dependencies = [
  kubevirt, document, dependency('libcurl', version: '>= 7.85'), dependency('absl_strings'),
]
kube = declare_dependency(
  link_with: static_library('kube', kube_sources, dependencies: kube_dependencies),
  dependencies: kube_dependencies,
)
