sources += files(
  'script.c',
)
