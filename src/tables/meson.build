sources += files(
  'convert.c',
  'import.c',
  'index.c',
  'index_writer.c',
  'json_file.c',
  'location.c',
  'patterns.c',
  'source.c',
)
