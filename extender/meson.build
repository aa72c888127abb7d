extender_sources = files(
  'admission_cache.cpp', 'filtering.cpp', 'ledger.cpp', 'node_account.cpp', 'pod_facts.cpp', 'preemption.cpp',
  'service.cpp', 'wire.cpp',
)

extender_dependencies = [publish, serve, dependency('CLI11'), dependency('absl_flat_hash_map')]
extender = declare_dependency(
  link_with: static_library('extender', extender_sources, dependencies: extender_dependencies),
  dependencies: extender_dependencies,
)
