storage_sources = files(
  'df.cpp', 'filesystems.cpp', 'host_growth.cpp', 'host_writers.cpp', 'monitor.cpp', 'pod_mounts.cpp',
  'usage/budget.cpp', 'usage/cursor.cpp', 'usage/directory_table.cpp', 'usage/file_status.cpp', 'usage/hard_links.cpp',
  'usage/hot_set.cpp', 'usage/open_files.cpp', 'usage/qcow2.cpp', 'usage/slow_walk.cpp', 'usage/sparse_files.cpp',
  'usage/tracker.cpp', 'usage/tree.cpp', 'usage/tree_scan.cpp', 'worker.cpp',
)

storage_dependencies = [model]
storage = declare_dependency(
  link_with: static_library('storage', storage_sources, dependencies: storage_dependencies),
  dependencies: storage_dependencies,
)
