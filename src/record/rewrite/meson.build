sources += files(
  'jit_injection.c',
  'rewrite.c',
  'validate.c',
)
