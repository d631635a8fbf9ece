sources += files(
  'input.c',
  'open_log.c',
  'output.c',
  'sampling.c',
  'shrinking.c',
  'target.c',
)
