sources += files(
  'input.c',
  'output.c',
  'sampling.c',
  'target.c',
)
