sources += files(
  'joiner.c',
  'round_unwinder.c',
  'sleepers.c',
  'switch_readings.c',
)
