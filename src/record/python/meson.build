sources += files(
  'function.c',
  'interpreter.c',
  'sleeper.c',
  'tally.c',
  'weaver.c',
)
