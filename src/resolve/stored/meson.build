sources += files(
  'excerpts.c',
  'read.c',
  'write.c',
)
