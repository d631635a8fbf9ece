sources += files(
  'input.c',
  'output.c',
  'sampling.c',
  'shrinking.c',
  'target.c',
)
