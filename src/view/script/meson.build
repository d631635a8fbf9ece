sources += files(
  'backlog.c',
  'counts.c',
  'field_table.c',
  'fields.c',
  'frames.c',
  'instructions.c',
  'line.c',
  'locations.c',
  'runs.c',
  'script.c',
  'sequence.c',
)
