sources += files(
  'addr_space.c',
  'map_history.c',
)
