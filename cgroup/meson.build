cgroup_sources = files(
  'cpu_activity.cpp', 'host.cpp', 'intruder_names.cpp', 'intruders.cpp', 'layout.cpp', 'reader.cpp', 'sweep.cpp',
  'use.cpp',
)

cgroup_dependencies = [model, dependency('libcgroup')]
cgroup = declare_dependency(
  link_with: static_library('cgroup', cgroup_sources, dependencies: cgroup_dependencies),
  dependencies: cgroup_dependencies,
)
