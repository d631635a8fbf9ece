sources += files('module.c', 'table.c')
