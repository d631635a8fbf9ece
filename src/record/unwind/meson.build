sources += files(
  'joiner.c',
  'probe_steps.c',
  'round_unwinder.c',
  'sleepers.c',
  'switch_readings.c',
)
