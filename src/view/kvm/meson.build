sources += files(
  'json.c',
  'tables.c',
  'text.c',
)
