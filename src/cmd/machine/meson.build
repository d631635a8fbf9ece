sources += files(
  'doctor.c',
  'list.c',
  'version.c',
)
