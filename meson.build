project('headroom', 'cpp',
  version: '0.4.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: [
    'cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2', 'b_pie=true',
    # Files are compiled in groups, so that the templates that they share are instantiated fewer times.
    'unity=on', 'unity_size=8',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-Wshadow', '-Wno-missing-field-initializers', '-fstack-protector-strong', '-ffunction-sections', '-fdata-sections',
  '-DHEADROOM_VERSION="@0@"'.format(meson.project_version()),
  # g++ 12 reports overlaps that cannot happen inside std::string, and the unused room of an InlinedVector.
  cpp.get_supported_arguments('-Wno-restrict', '-Wno-maybe-uninitialized'),
  language: 'cpp',
)
add_project_link_arguments('-Wl,--gc-sections', '-Wl,-z,relro', '-Wl,-z,now', language: 'cpp')

fmt = dependency('fmt')
protobuf = dependency('protobuf')
threads = dependency('threads')
grpc = dependency('grpc++')
root = include_directories('.')

subdir('api')
foreach folder : [
  'base', 'model', 'analysis', 'kubevirt',
  'topology', 'cgroup', 'cri', 'kubelet', 'storage', 'kube', 'collect', 'summary', 'publish', 'cluster', 'bundle',
  'agent', 'cli', 'extender',
]
  subdir(folder)
endforeach

executable('headroomd', 'agent/main.cpp', dependencies: agent, install: true)
executable('headroom', 'cli/main.cpp', dependencies: cli, install: true)
executable('headroom-extender', 'extender/main.cpp', dependencies: extender, install: true)
executable('example-client', 'examples/client.cpp', dependencies: service)
executable('example-controller', 'examples/controller.cpp', dependencies: [service, kube])
subdir('packaging')

if get_option('tests')
  subdir('tests')
  # Declared here so that they land beside the programs.
  foreach name, program : test_programs
    executable(name, kwargs: program)
  endforeach
endif
