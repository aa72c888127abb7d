bundle_sources = files(
  'bundle.cpp', 'dump.cpp', 'files.cpp', 'node_files.cpp', 'small_archive.cpp', 'snapshot.cpp', 'sysinfo.cpp',
)

bundle_dependencies = [collect, dependency('libarchive'), dependency('libdeflate'), dependency('zlib')]
bundle = declare_dependency(
  link_with: static_library('bundle', bundle_sources, dependencies: bundle_dependencies),
  dependencies: bundle_dependencies,
)
