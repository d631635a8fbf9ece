sources += files(
  'call_graphs.c',
  'call_tree.c',
  'hot_lines.c',
  'plan.c',
  'report.c',
  'row_order.c',
  'rows.c',
  'task_tree.c',
  'thread_counts.c',
)
