sources += files(
  'latency.c',
  'map.c',
  'record.c',
  'sched.c',
  'timehist.c',
)
