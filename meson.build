project(
  'tacho',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTACHO_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat=2',
    '-Wno-format-nonliteral',
    '-Wundef',
    '-Wvla',
    '-Wno-missing-field-initializers',
    '-Wno-pointer-sign',
  ),
  language: 'c',
)
add_project_link_arguments('-Wl,--as-needed', language: 'c')

libraries = [
  dependency('threads'),
  dependency('libelf'),
  dependency('libzstd'),
  dependency('liblzma'),
  dependency('libtraceevent', include_type: 'system').partial_dependency(compile_args: true),
  cc.find_library('deflate'),
  cc.find_library('iberty', static: true),
  cc.find_library('dl', required: false),
  cc.find_library('m'),
]

find = [find_program('sh'), '-c', 'cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR"; find $0 -name "*.c" | grep -v cmd/main.c | sort']
includes = include_directories('src')
core = static_library(
  'tacho-core',
  run_command(find, 'src', check: true).stdout().split(),
  include_directories: includes,
  dependencies: libraries,
)
core_dependency = declare_dependency(
  link_with: core,
  include_directories: includes,
  dependencies: libraries,
)
executable('tacho', 'src/cmd/main.c', link_whole: core, include_directories: includes, dependencies: libraries)

if get_option('tests')
  subdir('tests')
endif
