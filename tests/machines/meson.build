executable(
  'tacho-simulated',
  '../../src/cmd/main.c',
  'simulated.c',
  link_with: core,
  link_args: '-Wl,--wrap=system_here',
  include_directories: includes,
  dependencies: libraries,
)
