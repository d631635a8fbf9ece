sources += files(
  'chains.c',
  'sleepers.c',
)
