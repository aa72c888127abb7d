serve_dependencies = [dependency('prometheus-cpp-core'), base, dependency('libsystemd'), dependency('libmicrohttpd')]
serve = declare_dependency(
  link_with: static_library('serve', files('http_server.cpp', 'log.cpp', 'signals.cpp'),
    dependencies: serve_dependencies, include_directories: root),
  dependencies: serve_dependencies,
)
