subdir('common')
subdir('stored')
subdir('elf')
subdir('jit')
subdir('kernel')
subdir('dso')
subdir('unwind')

sources += files('symbolize.c')
