sources += files(
  'annotation.c',
  'annotator.c',
  'hot_addresses.c',
  'hot_code.c',
  'hot_types.c',
  'wanted_function.c',
)
