sources += files(
  'browser.c',
  'report.c',
  'request.c',
)
