sources += files(
  'code.c',
  'image.c',
  'jitdump.c',
  'perf_map.c',
)
