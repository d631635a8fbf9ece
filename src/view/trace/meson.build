sources += files(
  'arguments.c',
  'batches.c',
  'call_counts.c',
  'json.c',
  'lines.c',
  'printer.c',
  'summary.c',
)
