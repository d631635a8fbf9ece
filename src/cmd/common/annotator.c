#include "cmd/common/annotator.h"

#define S struct annotator
const struct option annotator_options[] = {
	TEXT(0, "objdump", "PROGRAM", S, disassembler.program,
	     "the disassembler: GNU's or LLVM's objdump"),
	TEXT('M', "disassembler-style", "STYLE", S, disassembler.style, "its style, such as intel"),
	FLAG(0, "no-source", S, no_source, "annotate without source text"),
	TEXT(0, "prefix", "DIR", S, sources.prefix, "look for source files under DIR"),
	NUMBER(0, "prefix-strip", "N", S, sources.strip, 0, INT32_MAX,
	       "and leave out the first N folders of their paths"),
	END_OF_OPTIONS,
};
#undef S
