sources += files(
  'accesses.c',
)
