sources += files(
  'browser.c',
  'query.c',
  'report.c',
  'request.c',
)
