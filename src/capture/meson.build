sources += files(
  'control.c',
  'fallback.c',
  'probes.c',
  'rings.c',
  'target.c',
  'watch.c',
  'workload.c',
)
