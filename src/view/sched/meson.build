sources += files(
  'latency.c',
  'map.c',
  'parts.c',
  'summary.c',
  'timehist.c',
)
