sources += files(
  'round_unwinder.c',
  'sleepers.c',
)
