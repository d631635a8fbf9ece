sources += files(
  'build_ids.c',
  'caveats.c',
  'command_life.c',
  'filter.c',
  'off_cpu.c',
  'ordered_events.c',
  'pipeline.c',
  'sampled.c',
  'trace_symbols.c',
  'stack_ends.c',
  'wakers.c',
  'worker.c',
)
