sources += files(
  'check.c',
  'config.c',
  'doctor.c',
  'features.c',
  'kallsyms.c',
  'list.c',
  'version.c',
)
