sources += files(
  'dso.c',
  'files.c',
  'identity.c',
  'live_files.c',
  'symbols.c',
)
