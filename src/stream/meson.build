sources += files(
  'call_events.c',
  'copies.c',
  'event_names.c',
  'links.c',
  'order.c',
  'parallelism.c',
  'stream.c',
  'wait_causes.c',
  'wait_events.c',
  'waiter_causes.c',
  'waits.c',
)
