sources += files(
  'contrast.c',
  'slow_calls.c',
  'timed_calls.c',
)
