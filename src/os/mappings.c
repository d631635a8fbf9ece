#include "os/mappings.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/text.h"

void mapping_list_release(struct mapping_list *list)
{
	if (list->file)
		fclose(list->file);
	free(list->line);
	*list = (struct mapping_list){ 0 };
}

static char *next_line(struct mapping_list *list)
{
	if (!list->file || getline(&list->line, &list->capacity, list->file) < 0)
		return NULL;
	list->line[strcspn(list->line, "\n")] = '\0';
	return list->line;
}

/* Also steps over the separator that follows the number. */
static uint64_t take_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);

	*at += **at != '\0';
	return number;
}

static char *take_word(char **at)
{
	char *word = *at;

	*at += strcspn(word, " ");
	if (**at)
		*(*at)++ = '\0';
	return word;
}

int mapping_list_of_thread(const struct system *system, struct thread_id thread,
			   struct mapping_list *out)
{
	out->file = system_stream(system, "/proc/%d/task/%d/maps", thread.pid, thread.tid);
	return out->file ? 0 : errno;
}

bool mapping_list_next(struct mapping_list *list, struct listed_mapping *out)
{
	char *at = next_line(list);

	if (!at)
		return false;
	out->start = take_number(&at, 16);
	out->end = take_number(&at, 16);

	const char *rights = take_word(&at);
	out->protection = (strchr(rights, 'r') ? PROT_READ : 0) |
			  (strchr(rights, 'w') ? PROT_WRITE : 0) |
			  (strchr(rights, 'x') ? PROT_EXEC : 0);
	out->flags = strchr(rights, 's') ? MAP_SHARED : MAP_PRIVATE;
	out->file_offset = take_number(&at, 16);
	out->device_major = (uint32_t)take_number(&at, 16);
	out->device_minor = (uint32_t)take_number(&at, 16);
	out->inode = take_number(&at, 10);
	out->path = at + strspn(at, " ");
	return true;
}

void mapping_list_of_modules(const struct system *system, struct mapping_list *out)
{
	out->file = system_stream(system, "/proc/modules");
}

bool mapping_list_next_module(struct mapping_list *list, struct listed_mapping *out)
{
	for (char *at; (at = next_line(list));) {
		const char *name = take_word(&at);
		uint64_t size = take_number(&at, 10);
		const char *address = strstr(at, " 0x");
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;

		if (start) {
			*out = (struct listed_mapping){ .start = start,
							.end = start + size,
							.path = name };
			return true;
		}
	}
	return false;
}

uint64_t kernel_text_start(const struct system *system, const char **symbol)
{
	/* The list is in order of address, and printing all of it takes the kernel 45 ms. */
	enum { LINES_AFTER_STEXT = 32 };
	SCOPED(mapping_list) symbols = { 0 };
	size_t lines_left = SIZE_MAX;
	uint64_t start = 0;

	*symbol = "_text";
	symbols.file = system_stream(system, "/proc/kallsyms");
	for (char *at; lines_left && (at = next_line(&symbols)); lines_left--) {
		uint64_t address = take_number(&at, 16);

		take_word(&at);
		if (text_equal(at, "_text")) {
			*symbol = "_text";
			return address;
		}
		if (text_equal(at, "_stext")) {
			*symbol = "_stext";
			start = address;
			lines_left = LINES_AFTER_STEXT;
		}
	}
	return start;
}
