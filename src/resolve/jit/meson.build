sources += files(
  'dso.c',
  'files.c',
)
