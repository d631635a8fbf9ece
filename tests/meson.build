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

fuzzers = []
foreach source : run_command(find, '../fuzz', check: true).stdout().split()
  name = source.split('/')[-1].split('.')[0]
  if name != 'driver'
    fuzzers += executable(
      'fuzz_' + name,
      source,
      get_option('libfuzzer') ? [] : '../fuzz/driver.c',
      link_args: get_option('libfuzzer') ? '-fsanitize=fuzzer' : [],
      link_with: support,
      include_directories: test_includes,
      dependencies: test_libraries,
    )
  endif
endforeach
alias_target('fuzzers', support, fuzzers)

subdir('machines')
