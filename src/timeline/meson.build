sources += files(
  'space.c',
  'timeline.c',
)
