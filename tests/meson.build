test_libraries = [
  core_dependency,
  dependency('cmocka'),
  dependency('libdw'),
  dependency('libtraceevent', include_type: 'system'),
]
test_includes = include_directories('.')
support = static_library(
  'support',
  run_command(find, 'support', check: true).stdout().split(),
  include_directories: test_includes,
  dependencies: test_libraries,
)

foreach source : run_command(find, 'unit tools', check: true).stdout().split()
  executable(
    source.split('/')[-1].split('.')[0],
    source,
    link_with: support,
    include_directories: test_includes,
    dependencies: test_libraries,
  )
endforeach

foreach source : run_command(find, '../fuzz', check: true).stdout().split()
  name = source.split('/')[-1].split('.')[0]
  if name != 'driver'
    executable('fuzz_' + name, source, '../fuzz/driver.c', dependencies: test_libraries)
  endif
endforeach

subdir('machines')
