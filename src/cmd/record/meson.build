sources += files(
  'options.c',
  'record.c',
  'request.c',
)
