model_sources = files(
  'cpu_set.cpp', 'kubelet_policy.cpp', 'kubelet_settings.cpp', 'machine.cpp', 'node.cpp', 'numa_pools.cpp', 'pod.cpp',
  'quantity.cpp', 'requests.cpp', 'resources.cpp', 'selectors.cpp', 'threshold.cpp',
)

model_dependencies = [api, base, dependency('absl_inlined_vector')]
model = declare_dependency(
  link_with: static_library('model', model_sources, dependencies: model_dependencies),
  dependencies: model_dependencies,
)
