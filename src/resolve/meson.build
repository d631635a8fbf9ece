subdir('dso')
subdir('unwind')
