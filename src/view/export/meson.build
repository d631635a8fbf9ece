sources += files(
  'firefox.c',
  'firefox_tables.c',
  'flame_page.c',
  'flame_svg.c',
  'folded.c',
  'gecko.c',
  'model.c',
  'page_lanes.c',
  'pprof.c',
  'trace_event.c',
)
subdir('page')
