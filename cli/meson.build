cli_sources = files(
  'agent_client.cpp', 'cleanup_command.cpp', 'cluster_commands.cpp', 'cluster_source.cpp', 'evicted_agents.cpp',
  'explain_command.cpp', 'fix_output.cpp', 'forecast_command.cpp', 'html.cpp', 'node_commands.cpp', 'node_source.cpp',
  'output.cpp', 'page.cpp', 'plan_command.cpp', 'preview_command.cpp', 'remote_agent.cpp', 'render_accounts.cpp',
  'render_cpus.cpp', 'render_drain.cpp', 'render_findings.cpp', 'render_fit.cpp', 'render_fixes.cpp',
  'render_fleet.cpp', 'render_forecast.cpp', 'render_plan.cpp', 'render_preview.cpp', 'render_report.cpp',
  'render_storage.cpp', 'render_where.cpp', 'report_command.cpp', 'series.cpp',
)

fs = import('fs')
configure_file(
  input: 'html/page.inc.in', output: 'html_page.inc',
  configuration: {
    'STYLE': fs.read('html/page.css'),
    'SCRIPT': fs.read('html/common.js') + fs.read('html/node.js') + fs.read('html/fleet.js'),
  },
)

cli_dependencies = [cluster, publish, bundle, service, dependency('CLI11')]
cli = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_dependencies),
  dependencies: cli_dependencies,
)
