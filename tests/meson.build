test_libraries = [
  core_dependency,
  dependency('cmocka'),
  dependency('libdw'),
  dependency('libtraceevent', include_type: 'system'),
]
test_includes = include_directories('.')
support = static_library(
  'support',
  'support/unit.c',
  include_directories: test_includes,
  dependencies: test_libraries,
)

foreach source : [
  'unit/test_abi.c',
  'unit/test_base.c',
  'unit/test_count.c',
  'unit/test_counter_page.c',
  'unit/test_kernel_names.c',
  'unit/test_keys.c',
  'unit/test_kvm_steps.c',
  'unit/test_lanes.c',
  'unit/test_live_driver.c',
  'unit/test_names.c',
  'unit/test_options.c',
  'unit/test_statistics.c',
  'unit/test_stream.c',
  'unit/test_map_history.c',
  'unit/test_table.c',
  'unit/test_timing.c',
  'unit/test_tracefmt.c',
  'unit/test_verdicts.c',
  'tools/cfi_compare.c',
  'tools/lookahead_compare.c',
  'tools/name_offsets.c',
  'tools/source_lookup.c',
  'tools/step_unwind.c',
  'tools/trace_oracle.c',
  'tools/unwind_made_up.c',
]
  executable(
    source.split('/')[-1].split('.')[0],
    source,
    link_with: support,
    include_directories: test_includes,
    dependencies: test_libraries,
  )
endforeach

executable(
  'use_library',
  'tools/use_library.c',
  c_args: ['-fno-omit-frame-pointer', '-fno-optimize-sibling-calls'],
  link_with: shared_libtacho,
  include_directories: public_includes,
  dependencies: system_libraries,
)
executable(
  'test_library',
  'unit/test_library.c',
  link_with: [support, interface],
  include_directories: [test_includes, public_includes],
  dependencies: test_libraries,
)

foreach name : [
  'cfi',
  'config',
  'debug_info',
  'demangle',
  'elf',
  'events',
  'formula',
  'go_table',
  'listing',
  'lookahead',
  'markers',
  'names_section',
  'probe_syntax',
  'python_code',
  'recording',
  'stack_messages',
  'symbol_lists',
  'syscall_messages',
  'tables_index',
  'tracefmt',
]
  executable(
    'fuzz_' + name,
    '../fuzz' / name + '.c',
    get_option('libfuzzer') ? [] : '../fuzz/driver.c',
    link_args: get_option('libfuzzer') ? '-fsanitize=fuzzer' : [],
    link_with: support,
    include_directories: test_includes,
    dependencies: test_libraries,
  )
endforeach

subdir('machines')
