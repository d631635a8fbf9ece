sources += files(
  'handlers.c',
  'reports.c',
  'script.c',
)
subdir('python')
