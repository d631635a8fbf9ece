sources += files(
  'browser.c',
  'profile.c',
  'report.c',
  'request.c',
)
