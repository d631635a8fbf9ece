sources += files(
  'call_graphs.c',
  'call_tree.c',
  'report.c',
  'row_order.c',
  'rows.c',
)
