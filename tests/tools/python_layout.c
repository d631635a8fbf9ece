/* Compiled against one CPython's headers: prints each number that they contradict, and fails. */
#define Py_BUILD_CORE
#include <Python.h>

#include <internal/pycore_frame.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "capture/bpf/python_layouts.h"

#if PY_MINOR_VERSION < 13
#define TOP cframe
#define CALL_AT(member) offsetof(_PyCFrame, member)
#define CODE f_code
#define INSTRUCTION prev_instr
#else
#define TOP current_frame
#define CALL_AT(member) 0
#define CODE f_executable
#define INSTRUCTION instr_ptr
#endif

static int differs(const char *name, size_t ours, size_t theirs)
{
	if (ours != theirs)
		printf("%s is %zu, not %zu\n", name, theirs, ours);
	return ours != theirs;
}

#define CHECK(ours, theirs) (faults += differs(#ours, ours, theirs))
/* It must also be aligned, and lie in the part that is read. */
#define MEMBER(ours, type, member, read)                                                      \
	(CHECK(ours, offsetof(type, member)), CHECK((ours) % sizeof(((type *)0)->member), 0), \
	 CHECK((ours) + sizeof(((type *)0)->member) <= (read), 1))

static unsigned state_of(PyASCIIObject text)
{
	return ((const unsigned char *)&text)[PYTHON_TEXT_STATE_AT];
}

int main(void)
{
	const struct python_layout *row = &python_layouts[PY_MINOR_VERSION - OLDEST_PYTHON];
	int faults = 0;

	_Static_assert(PY_MINOR_VERSION <= NEWEST_PYTHON, "this version has no row");
	CHECK(row->minor, PY_MINOR_VERSION);
	MEMBER(row->thread_id, PyThreadState, thread_id, PYTHON_THREAD_READ);
	MEMBER(row->top, PyThreadState, TOP, PYTHON_THREAD_READ);
	CHECK(row->call_frame, CALL_AT(current_frame));
	CHECK(row->call_previous, CALL_AT(previous));
	MEMBER(row->frame_code, _PyInterpreterFrame, CODE, PYTHON_FRAME_READ);
	MEMBER(row->frame_previous, _PyInterpreterFrame, previous, PYTHON_FRAME_READ);
	MEMBER(row->frame_instruction, _PyInterpreterFrame, INSTRUCTION, PYTHON_FRAME_READ);
	MEMBER(row->frame_owner, _PyInterpreterFrame, owner, PYTHON_FRAME_READ);
	MEMBER(row->code_first_line, PyCodeObject, co_firstlineno, PYTHON_CODE_READ);
	MEMBER(row->code_file, PyCodeObject, co_filename, PYTHON_CODE_READ);
	MEMBER(row->code_name, PyCodeObject, co_qualname, PYTHON_CODE_READ);
	MEMBER(row->code_lines, PyCodeObject, co_linetable, PYTHON_CODE_READ);
	CHECK(row->code_instructions, offsetof(PyCodeObject, co_code_adaptive));
	CHECK(row->ascii_text, sizeof(PyASCIIObject));
	CHECK(row->other_text, sizeof(PyCompactUnicodeObject));

	CHECK(PYTHON_TYPE_AT, offsetof(PyObject, ob_type));
	MEMBER(PYTHON_LENGTH_AT, PyVarObject, ob_size, PYTHON_OBJECT_READ);
	MEMBER(PYTHON_LENGTH_AT, PyASCIIObject, length, PYTHON_OBJECT_READ);
	CHECK(PYTHON_HASH_AT, offsetof(PyASCIIObject, hash));
	CHECK(PYTHON_BYTES_AT, offsetof(PyBytesObject, ob_sval));
	CHECK(PYTHON_TYPE_SIZES_AT, offsetof(PyTypeObject, tp_basicsize));
	CHECK(PYTHON_TYPE_SIZES_AT + 8, offsetof(PyTypeObject, tp_itemsize));
	CHECK(PYTHON_INSTRUCTION_SIZE, sizeof(_Py_CODEUNIT));
	CHECK(PYTHON_FIRST_ENTRY_OWNER, FRAME_OWNED_BY_FRAME_OBJECT + 1);
	CHECK(PYTHON_TEXT_COMPACT, state_of((PyASCIIObject){ .state.compact = 1 }));
	CHECK(PYTHON_TEXT_ASCII, state_of((PyASCIIObject){ .state.ascii = 1 }));
	CHECK(PYTHON_TEXT_WIDTH_MASK << PYTHON_TEXT_WIDTH_SHIFT,
	      state_of((PyASCIIObject){ .state.kind = 7 }));
#ifdef Py_TAG_BITS
	CHECK(PYTHON_REFERENCE_TAGS, Py_TAG_BITS);
#endif
	return faults != 0;
}
