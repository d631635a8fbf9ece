sources += files(
  'categories.c',
  'losses.c',
  'spans.c',
  'thread_table.c',
)
