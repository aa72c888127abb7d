base_sources = files(
  'clock.cpp', 'file.cpp', 'guard.cpp', 'host_root.cpp', 'mountinfo.cpp', 'pieces.cpp', 'process.cpp', 'text.cpp',
  'units.cpp',
)

base_dependencies = [fmt, threads, dependency('absl_strings'), dependency('absl_time')]
base = declare_dependency(
  link_with: static_library('base', base_sources, dependencies: base_dependencies, include_directories: root),
  dependencies: base_dependencies,
)

subdir('document')
subdir('rpc')
subdir('serve')
