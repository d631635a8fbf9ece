sources += files(
  'events.c',
  'history.c',
  'latency.c',
  'stacks.c',
  'timeline.c',
)
