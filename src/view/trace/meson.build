sources += files(
  'batches.c',
  'json.c',
  'lines.c',
  'printer.c',
  'summary.c',
)
