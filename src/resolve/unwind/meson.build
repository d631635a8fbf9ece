sources += files(
  'code.c',
  'go.c',
  'rules.c',
  'stacks.c',
  'unwind.c',
  'walk.c',
)
