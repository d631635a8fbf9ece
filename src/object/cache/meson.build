sources += files(
  'archive.c',
  'debuginfod.c',
  'fill.c',
  'layout.c',
  'store.c',
)
