sources += files(
  'doctor.c',
  'list.c',
  'tables.c',
)
