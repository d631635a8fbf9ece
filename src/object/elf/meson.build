sources += files(
  'dynamic.c',
  'file.c',
  'plt.c',
  'sections.c',
  'segments.c',
  'symbols.c',
  'writer.c',
  'zip.c',
)
