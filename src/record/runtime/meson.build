sources += files('jvm.c', 'launch.c', 'runtimes.c')
