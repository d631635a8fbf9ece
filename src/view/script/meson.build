sources += files(
  'backlog.c',
  'fields.c',
  'frames.c',
  'line.c',
  'locations.c',
  'runs.c',
  'script.c',
  'sequence.c',
)
