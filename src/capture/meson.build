sources += files(
  'control.c',
  'fallback.c',
  'opened_events.c',
  'rings.c',
  'target.c',
  'watch.c',
  'workload.c',
)
