sources += files(
  'dso.c',
  'lists.c',
  'symbols.c',
)
