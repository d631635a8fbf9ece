# libdw is loaded on first use: only its headers are needed here.
cc.has_header('elfutils/libdwfl.h', required: true)
sources += files(
  'btf.c',
  'define.c',
  'fetch.c',
  'libdw.c',
  'registry.c',
  'scopes.c',
  'source.c',
  'subject.c',
  'symbols.c',
  'syntax.c',
)
