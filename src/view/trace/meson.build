sources += files(
  'json.c',
  'lines.c',
  'printer.c',
  'summary.c',
)
