sources += files('file.c', 'markers.c', 'returns.c', 'sites.c')
