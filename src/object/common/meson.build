sources += files(
  'child.c',
  'demangle.c',
  'inflate.c',
  'lines.c',
  'regular_file.c',
  'symtab.c',
)
