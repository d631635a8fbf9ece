sources += files(
  'copies.c',
  'event_names.c',
  'links.c',
  'order.c',
  'stream.c',
  'thread_states.c',
  'wait_events.c',
  'waits.c',
)
