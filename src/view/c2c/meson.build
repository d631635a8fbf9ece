sources += files(
  'columns.c',
  'json.c',
  'text.c',
  'totals.c',
)
