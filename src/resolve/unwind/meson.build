sources += files(
  'bare.c',
  'chains.c',
  'code.c',
  'go.c',
  'rules.c',
  'stacks.c',
  'unwind.c',
  'walk.c',
)
