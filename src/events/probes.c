#include "events/probes.h"

#include "base/text.h"

/* The fields of `config`, as the two PMUs list them in sysfs. */
enum { CONFIG_RETURN = 1, CONFIG_SEMAPHORE_SHIFT = 32 };

static const struct probe_form {
	const char *prefix, *rest;
	enum probe_kind kind;
	bool in_kernel;
} forms[] = {
	{ "uprobe:", "FILE:FUNCTION", PROBE_ENTRY, false },
	{ "uretprobe:", "FILE:FUNCTION", PROBE_RETURN, false },
	{ "sdt:", "FILE:PROVIDER:NAME", PROBE_MARKER, false },
	{ "kprobe:", "FUNCTION", PROBE_KERNEL, true },
	{ "kretprobe:", "FUNCTION", PROBE_KERNEL_RETURN, true },
};

static const struct probe_form perf_marker = { .prefix = "sdt_",
					       .rest = "PROVIDER:NAME",
					       .kind = PROBE_MARKER };

static const struct probe_form *form_of(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if (text_starts(text, forms[i].prefix))
			return &forms[i];
	return NULL;
}

bool probe_starts(const char *text)
{
	return form_of(text);
}

/* As in "/period=10/". */
static bool starts_terms(const char *at)
{
	return *at == '/' && at[1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz-_")] == '=';
}

size_t probe_head_length(const char *text)
{
	size_t length = 0, depth = 0;

	for (; (unsigned char)text[length] >= ' ' && !starts_terms(text + length); length++) {
		char letter = text[length];

		if (!depth && (letter == ',' || letter == '}'))
			break;
		/* In "operator<<" nothing is opened. */
		if (text_starts(text + length, "operator"))
			length += strlen("operator") - 1 +
				  strspn(text + length + strlen("operator"), "<>-");
		else if (strchr("<([{", letter))
			depth++;
		else if (depth && strchr(">)]}", letter))
			depth--;
	}
	while (length && text[length - 1] == ' ')
		length--;
	return length;
}

static RETURNS_ERROR struct error *no_pmu(const char *name, const struct probe_form *form)
{
	return error_new(
		ERROR_UNSUPPORTED,
		"%s: this kernel has no %cprobes\nUse one that is built with CONFIG_%cPROBE_EVENTS%s.",
		name, form->in_kernel ? 'k' : 'u', form->in_kernel ? 'K' : 'U',
		form->in_kernel ? ", or a tracepoint: see 'tacho list tracepoint'" : "");
}

struct error *probe_parse(struct event_list *list, const char *text, struct event_token head,
			  struct event *event)
{
	const struct probe_form *form = form_of(head.text) ?: &perf_marker;
	const char *rest = head.text + strlen(form->prefix), *colon = strchr(rest, ':');
	bool has_file = !form->in_kernel && form != &perf_marker;
	const char *place = !has_file ? rest : colon && colon > rest ? colon + 1 : "";
	struct event_probe *probe = arena_new(&list->arena, struct event_probe);
	struct pmus *pmus;

	TRY_ALLOC(probe);
	if (!*place || (form->kind == PROBE_MARKER && !strchr(place, ':')))
		return syntax_error(text, head.at + strlen(form->prefix), "expected %s",
				    form->rest);
	if (list->system->embedded)
		return error_new(ERROR_UNSUPPORTED, "%s: the library has no probes", head.text);
	*probe = (struct event_probe){ .kind = form->kind, .place = place };
	if (has_file)
		TRY_ALLOC(probe->file = arena_copy(&list->arena, rest, (size_t)(colon - rest)));
	TRY(events_pmus(list, &pmus));

	const struct pmu *pmu = pmus_find(pmus, form->in_kernel ? "kprobe" : "uprobe");
	if (!pmu)
		return no_pmu(head.text, form);
	event->probe = probe;
	event->pmu = pmu->name;
	event->beside_cores = true;
	event->attr.type = pmu->type;
	return NULL;
}

void probe_aim(const struct event_probe *probe, size_t point, struct event_attr *attr)
{
	const struct probe_point *at = &probe->points[point];

	attr->config = at->semaphore << CONFIG_SEMAPHORE_SHIFT;
	attr->config |= probe->kind == PROBE_KERNEL_RETURN ? CONFIG_RETURN : 0;
	attr->config1 = (uintptr_t)at->name;
	attr->config2 = at->offset;
	attr->size = MAX(attr->size, attr_least_size(attr));
}
