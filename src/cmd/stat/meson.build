sources += files(
  'options.c',
  'output.c',
  'report.c',
  'stat.c',
)
