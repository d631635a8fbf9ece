sources += files(
  'model.c',
  'stack_merge.c',
  'stack_order.c',
  'stack_set.c',
  'stack_times.c',
)
