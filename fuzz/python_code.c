/* An input is a struct python_code, which the file of its interpreter may follow. */
#include "fuzz.h"

#include "abi/python_frames.h"
#include "base/text.h"
#include "record/python/function.h"
#include "record/python/interpreter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t magic[] = ELFMAG;
	const uint8_t *start = memmem(data, size, magic, SELFMAG) ?: data;
	AUTO(elf_file) *file = NULL;
	SCOPED(python_function) function = { 0 };
	SCOPED(buffer) name = { 0 };

	error_free(elf_file_from_memory((struct bytes){ start, size - (size_t)(start - data) },
					"input", &file));

	struct python_interpreter interpreter = python_interpreter_in(file);
	struct python_image image = { .layout = python_layouts, .file = file };
	AUTO(error) *error =
		python_function_read(&function, cursor_over(data, size, false), &image, &name);

	if (interpreter.file)
		python_interpreter_is_known(&interpreter);
	if (!error && (strlen(buffer_as_text(&name)) != name.size ||
		       !text_starts(name.data, PYTHON_FRAME_PREFIX)))
		abort();
	for (int32_t instruction = -1; instruction < 64; instruction++)
		python_function_line(&function, instruction);
	return 0;
}
