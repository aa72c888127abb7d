base_sources = files(
  'file.cpp', 'host_root.cpp', 'mountinfo.cpp', 'process.cpp', 'text.cpp', 'units.cpp',
)

base_dependencies = [fmt, threads]
base = declare_dependency(
  link_with: static_library('base', base_sources, dependencies: base_dependencies, include_directories: root),
  dependencies: base_dependencies,
)
