sources += files(
  'context.c',
  'dso.c',
)
