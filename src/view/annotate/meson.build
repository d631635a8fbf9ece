sources += files(
  'annotate.c',
  'json.c',
  'text.c',
)
