subdir('dso')
subdir('unwind')

sources += files('symbolize.c')
