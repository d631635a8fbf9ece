sources += files(
  'browser.c',
  'calls.c',
  'profile.c',
  'report.c',
  'request.c',
)
