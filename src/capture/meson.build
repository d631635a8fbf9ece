sources += files(
  'argument_reader.c',
  'control.c',
  'fallback.c',
  'left_out.c',
  'lifeline.c',
  'opened_events.c',
  'rings.c',
  'target.c',
  'watch.c',
  'workload.c',
)
subdir('bpf')
