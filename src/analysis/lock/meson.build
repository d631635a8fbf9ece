sources += files(
  'kernel.c',
  'libraries.c',
  'stacks.c',
  'summary.c',
  'user.c',
)
