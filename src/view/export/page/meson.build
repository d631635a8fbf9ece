# The scripts share one scope. A file may use what a later one defines, since only the last runs anything.
page_scripts = files(
  'data.js',
  'weights.js',
  'search.js',
  'tree.js',
  'format.js',
  'names.js',
  'dom.js',
  'colors.js',
  'graph.js',
  'details.js',
  'timeline.js',
  'table.js',
  'panel.js',
  'threads.js',
  'controls.js',
  'state.js',
  'address.js',
  'app.js',
  'input.js',
  'main.js',
)
sources += custom_target(
  output: 'page.c',
  input: files('index.html', 'style.css') + page_scripts,
  command: [find_program(meson.project_source_root() / 'tools/embed-page'), '@OUTPUT@', '@INPUT@'],
)
