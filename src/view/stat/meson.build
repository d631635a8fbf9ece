sources += files(
  'line.c',
  'metrics.c',
  'stat.c',
)
