# What `meson install` puts beside the programs.
packaging_bindir = get_option('prefix') / get_option('bindir')
packaging_config = get_option('prefix') / get_option('sysconfdir') / 'headroom' / 'headroomd.yaml'

# The unit in the source tree has the paths of the .deb.
configure_file(
  input: '../systemd/headroomd.service',
  output: 'headroomd.service',
  command: [
    'sed',
    '-e', 's|/usr/bin/headroomd|@0@|'.format(packaging_bindir / 'headroomd'),
    '-e', 's|/etc/headroom/headroomd.yaml|@0@|'.format(packaging_config),
    '@INPUT@',
  ],
  capture: true,
  install: true,
  install_dir: 'lib/systemd/system',
)

meson.add_install_script('install-config', files('headroomd.yaml'), packaging_config)

install_man('man/headroom.1', 'man/headroomd.yaml.5', 'man/headroomd.8', 'man/headroom-extender.8')

install_data(
  'completion/headroom.bash',
  rename: 'headroom',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
install_data('completion/kubectl_complete-headroom', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
install_symlink('kubectl-headroom', pointing_to: 'headroom', install_dir: get_option('bindir'))
