sources += files(
  'binding.c',
  'builtin_metrics.c',
  'counting.c',
  'counts.c',
  'formula.c',
  'inventory.c',
  'metrics.c',
  'readout.c',
  'reasons.c',
  'replay.c',
  'stat_file.c',
)
