sources += files(
  'diff.c',
  'request.c',
)
