sources += files(
  'browse.c',
  'probe.c',
)
