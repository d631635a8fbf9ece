sources += files(
  'code.c',
  'dso_offset.c',
  'dsos.c',
  'explain.c',
  'forget.c',
  'kinds.c',
  'moved_code.c',
  'tracker.c',
)
