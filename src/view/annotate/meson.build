sources += files(
  'annotate.c',
  'data_types.c',
  'json.c',
  'text.c',
)
