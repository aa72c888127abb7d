cli_sources = files(
  'agent_client.cpp', 'cluster_commands.cpp', 'forecast_command.cpp', 'node_commands.cpp', 'output.cpp', 'page.cpp',
  'render_cpus.cpp', 'render_drain.cpp', 'render_fit.cpp', 'render_fleet.cpp', 'render_forecast.cpp',
  'render_report.cpp', 'render_storage.cpp', 'series.cpp',
)

cli_dependencies = [publish, collect, service, dependency('CLI11')]
cli = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_dependencies),
  dependencies: cli_dependencies,
)
