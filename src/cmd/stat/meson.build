sources += files(
  'options.c',
  'output.c',
  'report.c',
  'smi.c',
  'stat.c',
)
