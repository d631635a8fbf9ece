sources += files(
  'disassembler.c',
  'files.c',
)
