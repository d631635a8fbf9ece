sources += files(
  'annotator.c',
  'input.c',
  'record_values.c',
  'target.c',
)
