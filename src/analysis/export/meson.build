sources += files(
  'model.c',
  'stack_order.c',
  'stack_set.c',
  'stack_times.c',
)
