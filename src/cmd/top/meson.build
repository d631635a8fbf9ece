sources += files(
  'options.c',
  'top.c',
  'watcher.c',
)
