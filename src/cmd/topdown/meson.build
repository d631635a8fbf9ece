sources += files(
  'topdown.c',
)
