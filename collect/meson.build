collect_sources = files(
  'capture.cpp', 'collector.cpp', 'configz.cpp', 'df_roles.cpp', 'disks.cpp', 'estimate.cpp', 'kubelet_proxy.cpp',
  'node_directory.cpp', 'pod_list.cpp', 'stats_summary.cpp', 'usage_targets.cpp', 'volumes.cpp',
)

collect_dependencies = [topology, cgroup, cri, kubelet, storage, kube]
collect = declare_dependency(
  link_with: static_library('collect', collect_sources, dependencies: collect_dependencies),
  dependencies: collect_dependencies,
)
