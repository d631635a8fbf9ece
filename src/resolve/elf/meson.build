sources += files(
  'dso.c',
  'files.c',
  'go.c',
  'identity.c',
  'live_files.c',
  'other_files.c',
  'symbols.c',
)
