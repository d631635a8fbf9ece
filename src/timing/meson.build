sources += files(
  'categories.c',
  'losses.c',
  'spans.c',
  'thread_log.c',
  'thread_table.c',
)
