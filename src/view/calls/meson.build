sources += files('contrast.c', 'page.c', 'times.c', )
