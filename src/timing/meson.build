sources += files(
  'categories.c',
  'losses.c',
  'scheduler.c',
  'spans.c',
  'thread_table.c',
)
