executable(
  'tacho-simulated',
  '../../src/cmd/main.c',
  'simulated.c',
  link_with: core,
  link_args: '-Wl,--wrap=system_here',
  include_directories: includes,
  dependencies: libraries,
)
executable(
  'use_library-simulated',
  '../tools/use_library.c',
  'simulated.c',
  link_with: [interface, core],
  link_args: '-Wl,--wrap=system_here',
  include_directories: [includes, public_includes],
  dependencies: libraries,
)

wrapped = ['-Wl,--wrap=system_here']
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'aligned_alloc', 'strdup', 'strndup', 'vasprintf']
  wrapped += '-Wl,--wrap=' + name
endforeach
executable(
  'tacho-failing',
  '../../src/cmd/main.c',
  'simulated.c',
  'failing_allocator.c',
  link_with: core,
  link_args: wrapped,
  include_directories: includes,
  dependencies: libraries,
)
