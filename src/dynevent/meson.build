sources += files(
  'btf.c',
  'define.c',
  'fetch.c',
  'registry.c',
  'source.c',
  'subject.c',
  'symbols.c',
  'syntax.c',
)
