topology_sources = files(
  'reader.cpp',
)

topology_dependencies = [model, dependency('hwloc', version: '>= 2.8')]
topology = declare_dependency(
  link_with: static_library('topology', topology_sources, dependencies: topology_dependencies),
  dependencies: topology_dependencies,
)
