sources += files(
  'check.c',
  'config.c',
  'doctor.c',
  'features.c',
  'kallsyms.c',
  'list.c',
  'tables.c',
  'version.c',
)
