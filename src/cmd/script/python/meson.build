foreach module : ['Core', 'Util', 'perf_trace_context', 'tacho_handlers']
  sources += custom_target(
    input: module + '.py',
    output: 'python_' + module + '.c',
    command: [find_program(meson.project_source_root() / 'tools/embed-file'), '@OUTPUT@', '@INPUT@'],
  )
endforeach
