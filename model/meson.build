model_sources = files(
  'cluster.cpp', 'cluster_caveats.cpp', 'cpu_set.cpp', 'disks.cpp', 'fields.cpp', 'footprint.cpp', 'incident.cpp',
  'known.cpp', 'kubelet_policy.cpp', 'kubelet_settings.cpp', 'machine.cpp', 'namespace_limits.cpp', 'node.cpp',
  'numa_pools.cpp', 'pod.cpp', 'quantity.cpp', 'readings.cpp', 'requests.cpp', 'resources.cpp', 'round_amounts.cpp',
  'selectors.cpp', 'subjects.cpp', 'threshold.cpp', 'verdict.cpp', 'vm.cpp', 'workload.cpp',
)

model_dependencies = [api, base, dependency('absl_inlined_vector'), dependency('libxxhash')]
model = declare_dependency(
  link_with: static_library('model', model_sources, dependencies: model_dependencies),
  dependencies: model_dependencies,
)
