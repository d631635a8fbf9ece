# Both libraries are linked from the objects that the tool is linked from.
public_includes = include_directories('../../include')
interface = static_library(
  'tacho-interface',
  'boundary.c',
  'counters.c',
  'drain.c',
  'frames.c',
  'journal.c',
  'leaf_callers.c',
  'no_d_names.c',
  'recording.c',
  'sampler.c',
  'sampler_session.c',
  'wakeups.c',
  include_directories: [includes, public_includes],
)

shared_libtacho = shared_library(
  'tacho',
  link_whole: interface,
  link_with: core,
  dependencies: libraries,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'tacho.map',
  link_depends: 'tacho.map',
  version: meson.project_version(),
  soversion: 0,
)

static_libtacho = custom_target(
  'libtacho.a',
  input: [interface, core],
  output: 'libtacho.a',
  build_by_default: true,
  command: [files('../../tools/seal-archive'), '@OUTPUT@', '@INPUT@', cc.cmd_array()],
)
alias_target('libtacho', shared_libtacho, static_libtacho)
