sources += files(
  'arguments.c',
  'history.c',
  'lives.c',
  'replaced.c',
  'synthesize.c',
  'synthesize_lazy.c',
  'tracker.c',
)
