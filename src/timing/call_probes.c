#include "timing/call_probes.h"

#include "arch/registers.h"
#include "base/buffer.h"
#include "base/text.h"
#include "perfdata/user_registers.h"

static const char *const role_words[] = { CALL_ROLE_WORDS };

const char *call_event_name(struct arena *arena, unsigned roles, const char *target)
{
	SCOPED(buffer) words = { 0 };

	for (size_t i = 0; i < COUNT_OF(role_words); i++)
		if (roles & BIT(i))
			buffer_printf(&words, "-%s", role_words[i]);

	const char *text = buffer_as_text(&words);
	return words.failed ? NULL : arena_format(arena, CALL_EVENT_PREFIX "%s:%s", text, target);
}

unsigned call_event_roles(const char *name, const char **target)
{
	unsigned roles = 0;

	if (!text_starts(name, CALL_EVENT_PREFIX))
		return 0;
	name += strlen(CALL_EVENT_PREFIX);
	for (size_t i = 0; i < COUNT_OF(role_words); i++) {
		if (*name == '-' && text_starts(name + 1, role_words[i])) {
			roles |= (unsigned)BIT(i);
			name += 1 + strlen(role_words[i]);
		}
	}
	if (*name != ':')
		return 0;
	*target = name + 1;
	return roles;
}

struct error *call_probes_add_event(struct call_probes *probes, const char *name,
				    const struct event_attr *attr)
{
	const char *target = NULL;
	struct call_probe probe = { .roles = call_event_roles(name, &target),
				    .registers = attr->user_regs };

	if (probe.roles)
		probe.target = textset_add(&probes->targets, target, strlen(target));
	TRY_ALLOC(probe.target != KEY_NONE && vec_push(&probes->of_event, probe));
	return NULL;
}

void call_probes_release(struct call_probes *probes)
{
	vec_release(&probes->of_event);
	textset_release(&probes->targets);
}

static const struct frame_layout *layout_of(enum arch arch)
{
	return frame_layout_of(arch == ARCH_ARM64 ? arch : ARCH_X86_64, false);
}

unsigned call_frame_register(enum arch arch)
{
	return layout_of(arch)->sample_bit[layout_of(arch)->sp];
}

unsigned call_goroutine_register(enum arch arch)
{
	enum { R14 = 14, X28 = 28 };

	return layout_of(arch)->sample_bit[arch == ARCH_ARM64 ? X28 : R14];
}

uint64_t sample_goroutine(const struct sample_tail *tail, uint64_t mask, enum arch arch)
{
	uint64_t value;

	return sample_user_register(tail, mask, call_goroutine_register(arch), &value) ? value : 0;
}

bool call_hit_read(const struct call_probes *probes, size_t event, const struct sample_tail *tail,
		   struct call_hit *out)
{
	const struct call_probe *probe = &probes->of_event.items[event];

	if (!probe->roles)
		return false;
	*out = (struct call_hit){ .target = probe->target,
				  .roles = probe->roles,
				  .goroutine =
					  sample_goroutine(tail, probe->registers, probes->arch) };
	return sample_user_register(tail, probe->registers, call_frame_register(probes->arch),
				    &out->frame);
}
