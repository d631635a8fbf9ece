sources += files(
  'lane_calls.c',
  'lane_states.c',
  'lane_summary.c',
  'lanes.c',
  'model.c',
  'stack_merge.c',
  'stack_order.c',
  'stack_set.c',
  'stack_shares.c',
  'stack_shorten.c',
  'stack_times.c',
)
