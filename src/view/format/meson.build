sources += files(
  'gzip.c',
  'json.c',
  'markup.c',
  'wall_clock.c',
  'wrap.c',
)
