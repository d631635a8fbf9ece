sources += files(
  'call_graph.c',
  'json.c',
  'overview.c',
  'overview_json.c',
  'style.c',
  'table.c',
  'text.c',
  'threads.c',
)
