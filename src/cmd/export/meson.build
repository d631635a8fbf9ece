sources += files(
  'export.c',
  'flame.c',
  'input.c',
)
