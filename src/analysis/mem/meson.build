sources += files(
  'access_profile.c',
  'accesses.c',
  'coherence.c',
  'line_rows.c',
  'shared_lines.c',
  'shared_memory.c',
)
