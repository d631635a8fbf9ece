sources += files(
  'line.c',
  'metrics.c',
  'stat.c',
  'topdown.c',
)
