sources += files(
  'arch.c',
  'instruction_arm64.c',
  'instruction_x86.c',
  'lookahead.c',
  'operand_x86.c',
  'registers.c',
)
