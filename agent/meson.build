agent_sources = files(
  'affinity.cpp', 'config.cpp', 'daemon.cpp', 'grpc_server.cpp', 'metrics.cpp', 'report_log.cpp', 'report_server.cpp',
  'service.cpp', 'state_file.cpp',
)

agent_dependencies = [
  publish, collect, service, serve, dependency('CLI11'), dependency('absl_synchronization'),
  cpp.find_library('grpc++_reflection'),
]
agent = declare_dependency(
  link_with: static_library('agent', agent_sources, stub_proto.process('health.proto'),
    dependencies: agent_dependencies),
  dependencies: agent_dependencies,
)
