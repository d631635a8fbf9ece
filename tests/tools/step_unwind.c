/*
 * step_unwind PROGRAM: runs an x86 program one instruction at a time, and unwinds at each. The
 * truth is kept by watching calls and returns. Prints "VERDICT STEPS FUNCTION OBJECT" for each
 * stretch of steps: right; cut, if it said so and what it gave is right; or wrong.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/text.h"
#include "resolve/dso/dsos.h"
#include "resolve/unwind/unwind.h"

#ifdef __x86_64__

enum { MAX_FRAMES = 128, COPY_BYTES = 32 * KIB, LONGEST_CALL = 7, COMPAT_CODE_SEGMENT = 0x23 };

struct call {
	uint64_t slot, address; /* where the return address lies, and what unwinding should give */
};

struct stretch {
	const char *verdict, *dso, *function;
	uint64_t steps;
};

struct tracee {
	pid_t pid;
	struct dsos *dsos;
	struct unwinder *unwinder;
	struct arena arena;
	const struct addr_space *space;
	struct user_regs_struct now, before;
	struct call calls[MAX_FRAMES];
	size_t depth;
	uint8_t stack[COPY_BYTES];
	struct stretch stretch;
};

static struct error *map_line(struct tracee *tracee, char *line)
{
	struct mmap_record record = {
		.pid = tracee->pid, .tid = tracee->pid, .mode = MODE_USER, .executable = true
	};
	struct addr_space_editor editor = { .arena = &tracee->arena };
	struct mapping mapping;
	char *at = line;

	record.start = strtoull(at, &at, 16);
	record.length = strtoull(at + 1, &at, 16) - record.start;
	if (at[3] != 'x' || addr_space_find(tracee->space, record.start))
		return NULL;
	record.file_offset = strtoull(at + 5, &at, 16);
	record.device_major = (uint32_t)strtoul(at, &at, 16);
	record.device_minor = (uint32_t)strtoul(at + 1, &at, 16);
	record.inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = '\0';
	record.path = *at ? at : "//anon";
	TRY(dsos_map(tracee->dsos, &record, 1, &mapping));
	if (mapping.dso)
		tracee->space = addr_space_map(&editor, tracee->space, &mapping);
	return NULL;
}

static struct error *read_maps(struct tracee *tracee)
{
	AUTO_FREE char *path = text_format("/proc/%d/maps", tracee->pid);
	FILE *maps = fopen(path, "re");
	struct error *error = NULL;

	TRY_ALLOC(maps);
	for (char line[1024]; !error && fgets(line, sizeof(line), maps);)
		error = map_line(tracee, line);
	fclose(maps);
	return error;
}

static void follow_calls(struct tracee *tracee, bool entered_handler)
{
	const struct user_regs_struct *now = &tracee->now, *before = &tracee->before;
	uint64_t word = now->cs == COMPAT_CODE_SEGMENT ? 4 : 8, top = 0;

	memcpy(&top, tracee->stack, word);
	while (tracee->depth && tracee->calls[tracee->depth - 1].slot < now->rsp)
		tracee->depth--;
	if (tracee->depth + 2 > MAX_FRAMES)
		abort();
	if (entered_handler) {
		tracee->calls[tracee->depth++] = (struct call){ before->rsp - 1, before->rip + 1 };
		tracee->calls[tracee->depth++] = (struct call){ now->rsp, top + 1 };
	} else if (now->rsp == before->rsp - word && top - before->rip - 1 < LONGEST_CALL) {
		tracee->calls[tracee->depth++] = (struct call){ now->rsp, top };
	}
}

static const char *judge(struct tracee *tracee, size_t stack_size)
{
	const struct user_regs_struct *r = &tracee->now;
	uint64_t regs[] = { r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi, r->rbp, r->rsp, r->rip,
			    r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 };
	struct sample_tail sample = {
		.user_abi = r->cs == COMPAT_CODE_SEGMENT ? REGS_ABI_32 : REGS_ABI_64,
		.user_regs = cursor_over(regs, sizeof(regs), false),
		.user_stack = cursor_over(tracee->stack, stack_size, false),
	};
	uint64_t addresses[MAX_FRAMES];
	struct unwound found = { .addresses = addresses, .capacity = MAX_FRAMES };

	unwind(tracee->unwinder, tracee->space, registers_for_unwinding(ARCH_X86_64), &sample,
	       &found);
	if (!found.count || found.count > tracee->depth + 1 || addresses[0] != r->rip)
		return "wrong";
	for (size_t i = 1; i < found.count; i++)
		if (addresses[i] != tracee->calls[tracee->depth - i].address)
			return "wrong";
	if (found.end != STACK_WHOLE)
		return "cut";
	return found.count == tracee->depth + 1 ? "right" : "wrong";
}

static void tally(struct stretch *stretch, struct stretch next)
{
	if (next.verdict == stretch->verdict && next.dso == stretch->dso &&
	    next.function == stretch->function) {
		stretch->steps++;
		return;
	}
	if (stretch->steps)
		printf("%s %" PRIu64 " %s %s\n", stretch->verdict, stretch->steps,
		       stretch->function, stretch->dso);
	*stretch = next;
}

static struct error *examine(struct tracee *tracee, bool entered_handler)
{
	tracee->before = tracee->now;
	ptrace(PTRACE_GETREGS, tracee->pid, NULL, &tracee->now);

	uint64_t pc = tracee->now.rip;
	struct iovec copy = { tracee->stack, sizeof(tracee->stack) };
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process
	struct iovec original = { (void *)tracee->now.rsp, sizeof(tracee->stack) };
	ssize_t size = process_vm_readv(tracee->pid, &copy, 1, &original, 1, 0);
	if (!addr_space_find(tracee->space, pc))
		TRY(read_maps(tracee));

	const struct mapping *mapping = addr_space_find(tracee->space, pc);
	struct symbol symbol = { .name = "?" };
	if (size < 0 || !mapping)
		return error_new(ERROR_NOT_FOUND, "cannot see the program at %" PRIx64, pc);
	if (!mapping->generated)
		dso_symbol(mapping->dso, pc - mapping->bias, &symbol);
	follow_calls(tracee, entered_handler);
	tally(&tracee->stretch, (struct stretch){ judge(tracee, (size_t)size),
						  dso_short_name(mapping->dso), symbol.name, 1 });
	return NULL;
}

static struct error *trace(struct tracee *tracee)
{
	int status = 0, signal = 0;

	while (waitpid(tracee->pid, &status, 0) > 0 && WIFSTOPPED(status)) {
		TRY(examine(tracee, signal != 0));
		signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
		ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, signal);
	}
	tally(&tracee->stretch, (struct stretch){ 0 });
	return status ? error_new(ERROR_SYSTEM, "the program ended with status %#x", status) : NULL;
}

static struct error *run(char **command)
{
	struct recording_origin origin = { .arch = ARCH_X86_64, .live = true };
	struct symbol_options sources = { 0 };
	AUTO(dsos) *dsos = NULL;
	AUTO(unwinder) *unwinder = unwinder_new(ARCH_X86_64);

	TRY_ALLOC(unwinder);
	TRY(dsos_new(&sources, &origin, &dsos));

	struct tracee tracee = { .pid = fork(), .dsos = dsos, .unwinder = unwinder };
	if (tracee.pid < 0)
		return error_new(ERROR_SYSTEM, "cannot fork");
	if (!tracee.pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(command[0], command);
		_exit(127);
	}

	struct error *error = trace(&tracee);
	arena_release(&tracee.arena);
	return error;
}

#else

static struct error *run(char **command)
{
	return error_new(ERROR_UNSUPPORTED, "cannot step %s: this is not x86-64", command[0]);
}

#endif

int main(int argc, char **argv)
{
	AUTO(error) *error = argc > 1 ? run(argv + 1) : error_new(ERROR_USAGE, "give a program");

	if (error)
		fprintf(stderr, "%s\n", error->text);
	return error != NULL;
}
