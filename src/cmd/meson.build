sources += files(
  'completion.c',
  'manual.c',
)
subdir('annotate')
subdir('cli')
subdir('common')
subdir('diff')
subdir('export')
subdir('files')
subdir('kvm')
subdir('machine')
subdir('mem')
subdir('record')
subdir('report')
subdir('script')
subdir('stat')
subdir('top')
