sources += files(
  'history.c',
  'replaced.c',
  'synthesize.c',
  'synthesize_lazy.c',
  'tracker.c',
)
