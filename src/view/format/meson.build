sources += files(
  'flame_layout.c',
  'formula.c',
  'gzip.c',
  'json.c',
  'markup.c',
  'table.c',
  'wall_clock.c',
  'wrap.c',
)
