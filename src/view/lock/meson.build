sources += files(
  'lock.c',
)
