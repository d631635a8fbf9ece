subdir('common')
subdir('stored')
subdir('go')
subdir('elf')
subdir('jit')
subdir('python')
subdir('kernel')
subdir('dso')
subdir('unwind')
subdir('probe')

sources += files(
  'data_types.c',
  'symbolize.c',
)
