sources += files(
  'lock.c',
  'record.c',
  'report.c',
)
