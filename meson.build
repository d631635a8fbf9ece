project(
  'tacho',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'optimization=2', 'debug=true', 'b_ndebug=true'],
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
    # The core is position-independent for libtacho's sake, which would otherwise stop inlining.
    '-fno-semantic-interposition',
  ),
  language: 'c',
)
add_project_link_arguments('-Wl,--as-needed', language: 'c')

if get_option('libfuzzer')
  sanitizers = ['-fsanitize=fuzzer-no-link,address,undefined', '-fno-sanitize-recover=all']
  add_project_arguments(sanitizers, language: 'c')
  add_project_link_arguments(sanitizers, language: 'c')
endif

# These libraries are loaded on first use: only their headers are needed here.
cc.has_header('archive.h', required: true)
cc.has_header('json-c/json.h', required: true)
cc.has_header('perfmon/pfmlib.h', required: true)
cc.has_header('traceevent/event-parse.h', required: true)
system_libraries = [
  dependency('threads'),
  cc.find_library('iberty', static: true),
  cc.find_library('dl', required: false),
  cc.find_library('m'),
]
libraries = system_libraries
program_libraries = system_libraries
archives = []
foreach name : ['zstd', 'lzma', 'deflate']
  shared = cc.find_library(name)
  archive = cc.find_library(name, static: true, required: false)
  libraries += shared
  archives += archive
  program_libraries += get_option('static_libraries') and archive.found() ? archive : shared
endforeach

sources = []
foreach folder : [
  'base',
  'arch',
  'os',
  'maps',
  'syscalls',
  'tracefmt',
  'tables',
  'events',
  'object',
  'perfdata',
  'dwarf',
  'capture',
  'timing',
  'stream',
  'explain',
  'resolve',
  'count',
  'dynevent',
  'analysis',
  'record',
  'view',
  'cmd',
]
  subdir('src' / folder)
endforeach

includes = include_directories('src')
core = static_library('tacho-core', sources, include_directories: includes)
core_dependency = declare_dependency(
  link_with: core,
  include_directories: includes,
  dependencies: libraries,
)
executable(
  'tacho',
  'src/cmd/main.c',
  link_with: core,
  include_directories: includes,
  dependencies: program_libraries,
)

executable(
  'tacho-static',
  'src/cmd/main.c',
  'src/base/linkage_static.c',
  link_with: core,
  link_args: '-static',
  include_directories: includes,
  dependencies: [system_libraries, archives],
  build_by_default: get_option('tests') and get_option('static_libraries'),
)

subdir('src/lib')

papi = cc.find_library('papi', required: false)
executable(
  'counter_read',
  'bench/counter_read.c',
  c_args: papi.found() ? [] : '-DWITHOUT_PAPI',
  link_with: shared_libtacho,
  include_directories: public_includes,
  dependencies: papi,
  build_by_default: false,
)
executable(
  'joined_stacks',
  'bench/joined_stacks.c',
  link_with: core,
  include_directories: includes,
  dependencies: program_libraries,
  build_by_default: false,
)
executable('floor', 'bench/floor.c', build_by_default: false)
executable(
  'demo',
  'examples/demo.c',
  c_args: ['-fno-omit-frame-pointer', '-fno-optimize-sibling-calls', '-fno-inline'],
)

if get_option('tests')
  subdir('tests')
endif
