/*
 * source_lookup FILE: for each hexadecimal address on standard input, prints what the DWARF reader
 * finds, as llvm-symbolizer would without columns. Several threads share the reader. For a Go
 * program without DWARF, the runtime's table answers.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/vec.h"
#include "dwarf/debug_info.h"
#include "object/elf/file.h"
#include "resolve/go/module.h"

enum { WORKERS = 3 };

struct question {
	uint64_t address;
	struct buffer answer;
};

struct lookup {
	struct debug_info *info;
	const struct go_table *go;
	VEC(struct question) questions;
};

static struct elf_file *open_companion(void *program, enum companion_kind kind, const char *path,
				       const struct build_id *id __attribute__((unused)))
{
	AUTO_FREE char *package = text_format("%s.dwp", (const char *)program);
	struct elf_file *file = NULL;

	error_free(elf_file_open(kind == COMPANION_PACKAGE ? package : path, &file));
	return file;
}

static struct error *answer(void *context, size_t item, unsigned worker __attribute__((unused)))
{
	struct lookup *lookup = context;
	struct question *question = &lookup->questions.items[item];
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count =
		lookup->go->count
			? go_source_at(lookup->go, question->address, SOURCE_CALLS, frames)
			: debug_info_find(lookup->info, question->address, SOURCE_CALLS, frames);

	if (!count)
		frames[count++] = (struct source_frame){ 0 };
	for (size_t i = 0; i < count; i++) {
		buffer_text(&question->answer, frames[i].function ?: "??");
		buffer_char(&question->answer, '\n');
		buffer_text(&question->answer, frames[i].file ?: "??");
		buffer_char(&question->answer, ':');
		buffer_decimal(&question->answer, frames[i].line, 0, ' ');
		buffer_char(&question->answer, '\n');
	}
	return NULL;
}

static struct error *answer_all(struct debug_info *info, const struct go_table *go)
{
	struct lookup lookup = { .info = info, .go = go };
	AUTO(pool) *pool = pool_new(WORKERS);
	bool ready = pool;

	for (char line[32]; ready && fgets(line, sizeof(line), stdin);)
		ready = vec_push(&lookup.questions, (struct question){ strtoull(line, NULL, 16) });

	struct error *error =
		ready ? pool_run(pool, lookup.questions.count, answer, &lookup) : error_no_memory();
	vec_for_each(question, &lookup.questions) {
		puts(buffer_as_text(&question->answer));
		buffer_release(&question->answer);
	}
	vec_release(&lookup.questions);
	return error;
}

static struct error *run(char *path)
{
	struct companion_finder finder = { open_companion, path };
	AUTO(elf_file) *file = NULL;
	AUTO(debug_info) *info = NULL;
	struct go_table go = { 0 };

	TRY(elf_file_open(path, &file));
	TRY(debug_info_new(file, &finder, &info));
	if (go_built(file) && !elf_file_has_section(file, ".debug_info"))
		TRY(go_module_find_table(file, &go));
	TRY(answer_all(info, &go));

	struct debug_gaps gaps = debug_info_gaps(info);
	if (gaps.damaged || gaps.no_memory)
		fputs("damaged\n", stderr);
	if (gaps.missing_file)
		fprintf(stderr, "missing %s\n", gaps.missing_file);
	return NULL;
}

int main(int argc, char **argv)
{
	AUTO(error) *error = argc == 2 ? run(argv[1]) : error_new(ERROR_USAGE, "give one file");

	if (error)
		fprintf(stderr, "%s\n", error->text);
	return error != NULL;
}
