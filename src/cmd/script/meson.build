sources += files(
  'handlers.c',
  'script.c',
)
subdir('python')
