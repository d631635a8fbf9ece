sources += files(
  'round_unwinder.c',
  'sleepers.c',
  'switch_readings.c',
)
