sources += files(
  'browser.c',
  'browser_branches.c',
  'browser_code.c',
  'browser_code_draw.c',
  'browser_flame.c',
  'browser_frame.c',
  'browser_keys.c',
  'browser_page.c',
  'browser_rows.c',
  'browser_table.c',
  'screen.c',
  'screen_draw.c',
)
