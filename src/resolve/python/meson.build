sources += files('dso.c')
