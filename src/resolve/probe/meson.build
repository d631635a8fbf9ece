sources += files(
  'call_exits.c',
  'call_points.c',
  'events.c',
  'file.c',
  'libraries.c',
  'listing.c',
  'marker_arguments.c',
  'markers.c',
  'program_files.c',
  'returns.c',
  'sites.c',
)
