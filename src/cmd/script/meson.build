sources += files(
  'event_dumps.c',
  'handlers.c',
  'reports.c',
  'script.c',
)
subdir('python')
