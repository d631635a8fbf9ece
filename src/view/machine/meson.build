sources += files(
  'doctor.c',
  'list.c',
)
