#include "record/python/interpreter.h"

#include "base/text.h"
#include "capture/bpf/python_layouts.h"
#include "object/elf/symbols.h"

static void take_symbol(struct elf_file *file, const struct elf_symbol *symbol,
			struct python_interpreter *out)
{
	if (text_equal(symbol->name, "_PyEval_EvalFrameDefault") &&
	    elf_file_offset_of(file, symbol->value, &out->evaluator)) {
		out->file = file;
		out->evaluator_size = symbol->size;
	} else if (text_equal(symbol->name, "Py_Version")) {
		struct cursor in = elf_file_cursor(file, elf_file_loaded_at(file, symbol->value));

		out->version = (uint32_t)cursor_elf_word(&in, elf_file_facts(file)->is_64_bit);
	} else if (text_equal(symbol->name, "_Py_DecRefShared")) {
		out->free_threaded = true;
	}
}

/* Most files are ruled out by their names alone, which is quicker than going by the symbols. */
static bool mentions_evaluator(struct bytes names)
{
	static const char name[] = "_PyEval_EvalFrameDefault";

	return names.size && memmem(names.data, names.size, name, sizeof(name));
}

struct python_interpreter python_interpreter_in(struct elf_file *file)
{
	struct python_interpreter found = { 0 };

	if (!file)
		return found;

	struct elf_symbols symbols = elf_symbols_at(file, elf_file_find_section(file, ".dynsym"));
	size_t count = mentions_evaluator(symbols.names) ? symbols.count : 0;
	for (size_t i = 0; i < count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);

		if (symbol.name && symbol.section != SHN_UNDEF)
			take_symbol(file, &symbol, &found);
	}
	elf_file_evict(file, symbols.names);
	return found;
}

bool python_interpreter_is_known(const struct python_interpreter *interpreter)
{
	enum { CANDIDATE = 0xc }; /* layouts change up to the first release candidate */
	uint32_t version = interpreter->version;

	return version >> 24 == 3 && python_minor(version) >= OLDEST_PYTHON &&
	       python_minor(version) <= NEWEST_PYTHON && (version >> 4 & 0xf) >= CANDIDATE &&
	       !interpreter->free_threaded && elf_file_facts(interpreter->file)->is_64_bit;
}
