sources += files(
  'source.c',
)
