sources += files(
  'call.c',
  'constants.c',
  'places.c',
  'selection.c',
  'table.c',
)
