#include "object/kernel/kallsyms.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "object/common/lines.h"

/* The list gives no sizes. No function comes near this one, and the last of a list has no end. */
enum { LONGEST_SYMBOL = 1024 * 1024, LAST_SYMBOL = 4096, ENOUGH_HIDDEN = 4096 };

enum { LONG_LIST = 8192, LARGE_KERNEL = 256 * 1024 };

static const char *const reference_names[KALLSYMS_REFERENCES] = { "_text", "_stext", "_etext" };

struct kallsyms_reading {
	struct kallsyms *list;
	const char *path;
	const atomic_bool *stop;
	uint64_t hidden, shown;
};

static MUST_USE struct error *hidden_error(const char *path)
{
	return error_system(EPERM, "%s hides its addresses", path);
}

static struct kallsyms_module *add_module(struct kallsyms *list, struct cursor name)
{
	uint32_t number =
		textset_add(&list->module_names, (const char *)name.at, cursor_left(&name));

	if (number == KEY_NONE || (number == list->modules.count && !vec_add(&list->modules)))
		return NULL;
	return &list->modules.items[number];
}

static bool add_symbol(struct symtab *table, uint64_t address, const char *name)
{
	/* A long list is a whole kernel's. Room that is not used costs nothing, unlike growing. */
	if (table->entries.count == LONG_LIST && !vec_reserve(&table->entries, LARGE_KERNEL))
		return false;
	/* Of aliases that follow each other, perf shows the last. */
	if (table->entries.count && vec_last(&table->entries).start == address)
		table->entries.count--;
	return symtab_add(table, address, LONGEST_SYMBOL, name, MERIT_UNSIZED);
}

static MUST_USE struct error *add_to_image(struct kallsyms *list, uint64_t address,
					   const char *name)
{
	if (name[0] == '_' && name[1] != '_') {
		for (size_t i = 0; i < KALLSYMS_REFERENCES; i++)
			if (text_equal(name, reference_names[i]))
				list->references[i] = address;
		if (text_equal(name, "_etext") || text_equal(name, "_einittext"))
			name = NULL;
	}
	TRY_ALLOC(add_symbol(&list->image, address, name));
	return NULL;
}

/* ADDRESS TYPE NAME, and then [MODULE] unless the symbol is the kernel's own. */
static MUST_USE struct error *read_line(void *context, struct cursor line)
{
	struct kallsyms_reading *reading = context;
	struct kallsyms *list = reading->list;
	uint64_t address;

	if (atomic_load_explicit(reading->stop, memory_order_relaxed))
		return error_system(ECANCELED, "%s", reading->path);
	if (!line_take_hex(&line, &address) || cursor_left(&line) < 3 || !is_blank(line.at[1])) {
		list->bad_lines++;
		return NULL;
	}

	uint8_t type = cursor_u8(&line) | ('a' - 'A'); /* in lower case */
	line_skip_blanks(&line);
	/* Absolute symbols are not addresses, and "$x" and its like are Arm's mapping symbols. */
	if (type == 'a' || *line.at == '$')
		return NULL;
	if (!address)
		return ++reading->hidden > ENOUGH_HIDDEN && !reading->shown
			       ? hidden_error(reading->path)
			       : NULL;
	reading->shown++;

	size_t length = cursor_left(&line);
	if (line.end[-1] == ']')
		for (length = 0; length < cursor_left(&line) && !is_blank(line.at[length]);)
			length++;

	const char *name = arena_copy(&list->image.texts, cursor_take(&line, length), length);
	TRY_ALLOC(name);
	line_skip_blanks(&line);
	if (!cursor_left(&line))
		return add_to_image(list, address, name);

	struct kallsyms_module *module = add_module(list, line);
	TRY_ALLOC(module && add_symbol(&module->symbols, address, name));
	if (type == 't' && (!module->first_code || address < module->first_code))
		module->first_code = address;
	return NULL;
}

static MUST_USE struct error *read_all(struct kallsyms_reading *reading, int fd)
{
	struct kallsyms *list = reading->list;

	TRY(lines_read(fd, reading->path, read_line, reading));
	if (!reading->shown && reading->hidden)
		return hidden_error(reading->path);
	if (!reading->shown)
		return error_new(ERROR_DAMAGED, "%s has no lines of the form ADDRESS TYPE NAME",
				 reading->path);
	vec_for_each(module, &list->modules)
		TRY(symtab_finish(&module->symbols));
	TRY(symtab_finish(&list->image));
	if (list->image.entries.count && vec_last(&list->image.entries).size == LONGEST_SYMBOL)
		vec_last(&list->image.entries).size = LAST_SYMBOL;
	return NULL;
}

struct error *kallsyms_read(struct kallsyms *list, int fd, const char *path,
			    const atomic_bool *stop)
{
	struct kallsyms_reading reading = { .list = list, .path = path, .stop = stop };
	struct error *error = read_all(&reading, fd);

	if (error)
		kallsyms_release(list);
	return error;
}

struct error *kallsyms_read_given(struct kallsyms *list, const char *path, struct notes *notes)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	atomic_bool never = false;

	if (fd < 0)
		return error_system(errno, "%s", path);
	TRY(kallsyms_read(list, fd, path, &never));
	if (list->bad_lines)
		notes_add(notes,
			  "%s: %ju lines are not of the form ADDRESS TYPE NAME\n"
			  "Their addresses may be shown under the name before.",
			  path, (uintmax_t)list->bad_lines);
	return NULL;
}

void kallsyms_release(struct kallsyms *list)
{
	symtab_release(&list->image);
	textset_release(&list->module_names);
	vec_for_each(module, &list->modules)
		symtab_release(&module->symbols);
	vec_release(&list->modules);
	*list = (struct kallsyms){ 0 };
}

uint64_t kallsyms_address(const struct kallsyms *list, const char *name)
{
	for (size_t i = 0; i < KALLSYMS_REFERENCES; i++)
		if (text_equal(name, reference_names[i]))
			return list->references[i];
	vec_for_each(entry, &list->image.entries)
		if (text_equal(entry->name, name))
			return entry->start;
	return 0;
}

const struct kallsyms_module *kallsyms_module(const struct kallsyms *list, const char *name)
{
	uint32_t number = textset_find(&list->module_names, name, strlen(name));

	return number == KEY_NONE ? NULL : &list->modules.items[number];
}
