cgroup_sources = files(
  'host.cpp', 'layout.cpp', 'reader.cpp', 'sweep.cpp', 'use.cpp',
)

cgroup_dependencies = [model, dependency('libcgroup')]
cgroup = declare_dependency(
  link_with: static_library('cgroup', cgroup_sources, dependencies: cgroup_dependencies),
  dependencies: cgroup_dependencies,
)
