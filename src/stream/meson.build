sources += files(
  'copies.c',
  'event_names.c',
  'links.c',
  'order.c',
  'stream.c',
  'wait_causes.c',
  'wait_events.c',
  'waits.c',
)
