#include "object/source/disassembler.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/text.h"
#include "object/common/child.h"
#include "object/common/lines.h"
#include "object/elf/writer.h"

/* Run N's section is named by this and N. */
#define CODE_SECTION ".run"
/* The only symbol, at address 0. It makes objdump mark the operands that are addresses. */
#define CODE_ORIGIN "origin"

static void write_elf(const struct code_run *const *runs, size_t count, struct buffer *out)
{
	struct elf_writer elf = elf_writer_begin(out, runs[0]->is_64_bit, sizeof(Elf64_Ehdr));
	char name[32];

	for (size_t i = 0; i < count; i++) {
		(void)snprintf(name, sizeof(name), CODE_SECTION "%04zu", i);
		elf_writer_section(&elf, name, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 1);
		elf.section.sh_addr = runs[i]->address;
		buffer_add(out, runs[i]->bytes.data, runs[i]->bytes.size);
	}
	elf_writer_symbol(&elf, CODE_ORIGIN, (Elf64_Sym){ .st_shndx = SHN_ABS });
	elf_writer_end(&elf, ET_EXEC, runs[0]->machine, NULL, 0);
}

static const uint8_t *find_text(struct cursor in, const char *text)
{
	return memmem(in.at, cursor_left(&in), text, strlen(text));
}

static uint64_t take_digits(struct cursor *in, unsigned base)
{
	uint64_t value = 0;

	for (; cursor_left(in) && (base == 16 ? isxdigit(*in->at) : isdigit(*in->at)); in->at++)
		value = value * base +
			(unsigned)(isdigit(*in->at) ? *in->at - '0' : tolower(*in->at) - 'a' + 10);
	return value;
}

/* "call 1030 <origin+0x1030>": the number is the target, and the brackets say nothing more. */
static void split_at_target(struct cursor text, struct objdump_line *out)
{
	const uint8_t *open =
		find_text(text, " <" CODE_ORIGIN) ?: find_text(text, " <" CODE_SECTION);
	const uint8_t *close = open ? memchr(open, '>', (size_t)(text.end - open)) : NULL;

	out->text = (struct bytes){ text.at, (size_t)((close ? open : text.end) - text.at) };
	out->rest = (struct bytes){ 0 };
	out->has_target = false;
	if (!close)
		return;

	struct cursor number = { .at = open, .end = open };
	while (number.at > text.at && isxdigit(number.at[-1]))
		number.at--;
	out->has_target = cursor_left(&number);
	out->target = take_digits(&number, 16);
	out->rest = (struct bytes){ close + 1, (size_t)(text.end - close - 1) };
}

bool instruction_parse(struct cursor line, struct objdump_line *out)
{
	const uint8_t *start = line.at;

	out->address = take_digits(&line, 16);
	if (line.at == start || cursor_u8(&line) != ':')
		return false;
	line_skip_blanks(&line);
	split_at_target(line, out);
	return cursor_left(&line);
}

struct listing_reader {
	const struct code_run *const *runs;
	size_t count, run;
	uint64_t next_offset; /* in the run */
	bool got_any;
	instruction_reader *reader;
	void *context;
};

/* Headings are translated, so only the name of the section in them counts. */
static MUST_USE struct error *read_line(void *context, struct cursor line)
{
	struct listing_reader *listing = context;
	struct objdump_line instruction = { .run = listing->run };

	if (!instruction_parse(line, &instruction)) {
		const uint8_t *name = find_text(line, CODE_SECTION);

		line.at = name ? name + strlen(CODE_SECTION) : line.end;

		uint64_t run = take_digits(&line, 10);
		if (run > listing->run && run < listing->count) {
			listing->run = run;
			listing->next_offset = 0;
		}
		return NULL;
	}

	const struct code_run *code = listing->runs[listing->run];
	uint64_t offset = instruction.address - code->address;
	if (offset < listing->next_offset || offset >= code->bytes.size)
		return NULL;
	listing->next_offset = offset + 1;
	listing->got_any = true;
	return listing->reader(listing->context, &instruction);
}

static MUST_USE struct error *failure_of(const char *program, int complaints)
{
	char text[512] = "";

	if (pread(complaints, text, sizeof(text) - 1, 0) <= 0)
		return error_new(ERROR_SYSTEM, "%s gave no instructions", program);
	return error_new(ERROR_SYSTEM, "%s failed: %.*s", program, (int)strcspn(text, "\n"), text);
}

static MUST_USE struct error *run_program(const char *program, const char *style, int image,
					  struct listing_reader *listing)
{
	const char *words[] = {
		program, "-d", "-z", "--no-show-raw-insn", "/proc/self/fd/0", style ? "-M" : NULL,
		style,	 NULL,
	};
	AUTO_CLOSE int output = memfd_create("listing", MFD_CLOEXEC);
	AUTO_CLOSE int complaints = memfd_create("complaints", MFD_CLOEXEC);
	int status = 0, code = output < 0 || complaints < 0 ? errno : 0;

	if (!code)
		code = child_run(words,
				 (struct child_streams){
					 .input = image, .output = output, .errors = complaints },
				 &status);
	if (code)
		return error_system(code, "cannot run %s", program);
	if (WIFSIGNALED(status))
		return error_new(ERROR_SYSTEM, "%s was ended by a signal: %s", program,
				 strsignal(WTERMSIG(status)));
	if (!status && lseek(output, 0, SEEK_SET) == 0)
		TRY(lines_read(output, program, read_line, listing));
	return listing->got_any ? NULL : failure_of(program, complaints);
}

static const char *cross_program(uint16_t machine)
{
	return machine == EM_AARCH64 ? "aarch64-linux-gnu-objdump"
	       : machine == EM_ARM   ? "arm-linux-gnueabihf-objdump"
				     : "x86_64-linux-gnu-objdump";
}

static MUST_USE struct error *run_usual_programs(const char *style, int image,
						 struct listing_reader *listing)
{
	const char *programs[] = { "objdump", cross_program(listing->runs[0]->machine),
				   "llvm-objdump" };
	AUTO(error) *first = NULL;

	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		AUTO(error) *error = run_program(programs[i], style, image, listing);

		if (listing->got_any)
			return TAKE(error);
		if (!first)
			first = TAKE(error);
	}
	return error_explain(
		TAKE(first),
		"Install binutils (for another processor's code, llvm), or name a disassembler with --objdump.");
}

/* For x86, GNU objdump passes over a style that it does not know. */
static MUST_USE struct error *check_x86_style(const char *style)
{
	static const char known[] =
		",att,intel,att-mnemonic,intel-mnemonic,suffix,x86-64,i386,i8086,amd64,intel64,"
		"addr64,addr32,addr16,data32,data16,";

	for (const char *at = style; *(at += strspn(at, ",")); at += strcspn(at, ",")) {
		AUTO_FREE char *word = text_format(",%.*s,", (int)strcspn(at, ","), at);

		TRY_ALLOC(word);
		if (!strstr(known, word))
			return error_new(ERROR_USAGE,
					 "-M: '%s' is no style of x86 code\nTry intel or att.",
					 style);
	}
	return NULL;
}

struct error *disassemble(const struct disassembler *disassembler,
			  const struct code_run *const *runs, size_t count,
			  instruction_reader *reader, void *context)
{
	struct listing_reader listing = {
		.runs = runs, .count = count, .reader = reader, .context = context
	};
	AUTO_CLOSE int image = memfd_create("code", MFD_CLOEXEC);
	SCOPED(buffer) contents = { 0 };
	const char *style = disassembler->style;

	assert(count >= 1 && count <= MOST_CODE_SECTIONS);
	if (image < 0)
		return error_system(errno, "cannot make a file for the disassembler");
	if (style && (runs[0]->machine == EM_X86_64 || runs[0]->machine == EM_386))
		TRY(check_x86_style(style));
	write_elf(runs, count, &contents);
	TRY(buffer_write(&contents, image, "the file for the disassembler"));
	return disassembler->program ? run_program(disassembler->program, style, image, &listing)
				     : run_usual_programs(style, image, &listing);
}
