sources += files(
  'c2c.c',
  'c2c_record.c',
  'c2c_report.c',
  'events.c',
  'mem.c',
  'record.c',
  'report.c',
)
