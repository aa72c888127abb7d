agent_sources = files(
  'affinity.cpp', 'conditions.cpp', 'config.cpp', 'daemon.cpp', 'footprint.cpp', 'grpc_server.cpp', 'http_server.cpp',
  'log.cpp', 'metrics.cpp', 'publisher.cpp', 'service.cpp', 'state_file.cpp', 'write_plan.cpp',
)

agent_dependencies = [
  analysis, collect, service, dependency('libsystemd'), dependency('CLI11'), dependency('prometheus-cpp-core'),
  cpp.find_library('civetweb'), cpp.find_library('grpc++_reflection'),
]
agent = declare_dependency(
  link_with: static_library('agent', agent_sources, wire_proto.process('health.proto'),
    dependencies: agent_dependencies),
  dependencies: agent_dependencies,
)
