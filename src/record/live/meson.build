sources += files(
  'driver.c',
  'source.c',
)
