sources += files(
  'code.c',
  'rules.c',
  'stacks.c',
  'unwind.c',
  'walk.c',
)
