sources += files(
  'driver.c',
  'source.c',
  'unwinding.c',
)
