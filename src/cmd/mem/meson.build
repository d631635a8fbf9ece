sources += files(
  'mem.c',
  'record.c',
  'report.c',
)
