sources += files(
  'convert.c',
  'handler_feed.c',
  'places.c',
  'starter.c',
)
