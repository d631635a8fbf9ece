sources += files(
  'file.c',
  'plt.c',
  'sections.c',
  'segments.c',
  'symbols.c',
  'writer.c',
)
