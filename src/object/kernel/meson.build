sources += files(
  'guests.c',
  'kallsyms.c',
  'running.c',
)
