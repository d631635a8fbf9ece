sources += files(
  'capture.c',
  'record.c',
  'trace.c',
)
