sources += files(
  'events.c',
  'guest_signs.c',
  'stat.c',
  'summary.c',
  'threads.c',
  'vcpus.c',
)
