sources += files(
  'argument_reader.c',
  'birth_watch.c',
  'control.c',
  'event_control.c',
  'fallback.c',
  'left_out.c',
  'lifeline.c',
  'opened_events.c',
  'probe_heirs.c',
  'rings.c',
  'spares.c',
  'target.c',
  'watch.c',
  'workload.c',
)
subdir('bpf')
