sources += files(
  'events.c',
  'guest_signs.c',
  'stat.c',
  'steps.c',
  'summary.c',
  'threads.c',
)
