sources += files(
  'call_pairer.c',
  'call_probes.c',
  'categories.c',
  'losses.c',
  'spans.c',
  'thread_log.c',
  'thread_table.c',
)
