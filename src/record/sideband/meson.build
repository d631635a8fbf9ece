sources += files(
  'history.c',
  'overlap.c',
  'synthesize.c',
  'synthesize_lazy.c',
  'tracker.c',
)
