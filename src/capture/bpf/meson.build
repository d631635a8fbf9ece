sources += files(
  'copier.c',
  'mirror.c',
  'python_mirror.c',
)

# libbpf is loaded on first use: only its headers are needed here.
clang = find_program('clang', native: true, required: get_option('bpf'))
libbpf = dependency('libbpf', version: '>=1.0', native: true, required: get_option('bpf'))
if not (clang.found() and libbpf.found() and cc.has_header('bpf/libbpf.h', required: get_option('bpf')))
  warning('Without clang and libbpf, "record -g" will cut stacks that are deeper than 64 KiB, and "trace" will show no paths.')
  sources += files('loader_absent.c')
  subdir_done()
endif

sources += files('loader.c')
foreach program : ['program', 'syscalls']
  bpf_object = custom_target(
    input: program + '.bpf.c',
    output: program + '.bpf.o',
    depfile: program + '.bpf.d',
    command: [
      clang,
      ['-target', host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb', '-std=gnu17', '-ffreestanding'],
      # libbpf needs the types, which come with -g.
      ['-O2', '-g', '-fdebug-compilation-dir=.', '-fno-stack-protector', '-Wall', '-Wextra'],
      get_option('werror') ? '-Werror' : [],
      ['-I', meson.project_source_root() / 'src', '-idirafter', libbpf.get_variable('includedir')],
      ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  )
  sources += custom_target(
    input: bpf_object,
    output: 'bpf_' + program + '_object.c',
    command: [find_program(meson.project_source_root() / 'tools/embed-file'), '@OUTPUT@', '@INPUT@'],
  )
endforeach
