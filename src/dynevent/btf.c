#include "dynevent/btf.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/btf.h>

#include "arch/arch.h"
#include "base/linkage.h"
#include "base/text.h"

/* Installed headers may be older than these kinds. */
enum { KIND_TYPE_TAG = 18, KIND_ENUM64 = 19 };

struct btf;

/* libbpf's headers are optional at build time, so its functions are declared here. */
struct kernel_types {
	struct type_reader reader;
	struct btf *base, *module, *btf;
	void *(*libbpf_set_print)(void *printer);
	struct btf *(*btf__parse_split)(const char *path, struct btf *base);
	void (*btf__free)(struct btf *btf);
	int32_t (*btf__find_by_name_kind)(const struct btf *btf, const char *name, uint32_t kind);
	const struct btf_type *(*btf__type_by_id)(const struct btf *btf, uint32_t id);
	const char *(*btf__name_by_offset)(const struct btf *btf, uint32_t offset);
	int64_t (*btf__resolve_size)(const struct btf *btf, uint32_t id);
};

static const struct btf_type *type_at(const struct kernel_types *types, type_id id)
{
	return types->btf__type_by_id(types->btf, (uint32_t)id);
}

static const char *name_at(const struct kernel_types *types, uint32_t offset)
{
	const char *name = types->btf__name_by_offset(types->btf, offset);

	return name ? name : "";
}

static unsigned kind_of(const struct btf_type *type)
{
	return type ? BTF_INFO_KIND(type->info) : BTF_KIND_UNKN;
}

static bool is_qualifier(unsigned kind)
{
	return kind == BTF_KIND_CONST || kind == BTF_KIND_VOLATILE || kind == BTF_KIND_RESTRICT ||
	       kind == KIND_TYPE_TAG;
}

static const struct btf_type *peeled(const struct kernel_types *types, type_id id)
{
	const struct btf_type *type = type_at(types, id);

	for (int i = 0; i < TYPE_DEEPEST; i++)
		if (is_qualifier(kind_of(type)) || kind_of(type) == BTF_KIND_TYPEDEF)
			type = type_at(types, type->type);
	return type;
}

static struct type_shape shape_of(const struct type_reader *reader, type_id id)
{
	const struct kernel_types *types = (const struct kernel_types *)reader;
	const struct btf_type *type = peeled(types, id);
	int64_t size = types->btf__resolve_size(types->btf, (uint32_t)id);
	struct type_shape shape = { .size = (uint64_t)MAX(size, 0) };

	switch (kind_of(type)) {
	case BTF_KIND_INT:
		shape.kind = SHAPE_INTEGER;
		shape.is_signed = BTF_INT_ENCODING(*(const uint32_t *)(type + 1)) & BTF_INT_SIGNED;
		break;
	case BTF_KIND_ENUM:
	case KIND_ENUM64:
		shape.kind = SHAPE_INTEGER;
		shape.is_signed = BTF_INFO_KFLAG(type->info);
		break;
	case BTF_KIND_PTR:
		shape.kind = SHAPE_POINTER;
		shape.element = type->type;
		break;
	case BTF_KIND_ARRAY:
		shape.kind = SHAPE_ARRAY;
		shape.element = ((const struct btf_array *)(type + 1))->type;
		break;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		shape.kind = SHAPE_RECORD;
		break;
	default:
		break;
	}
	return shape;
}

static bool find_member(const struct kernel_types *types, type_id record, const char *name,
			int depth, struct type_member *out)
{
	const struct btf_type *type = peeled(types, record);

	if (depth > TYPE_DEEPEST || shape_of(&types->reader, record).kind != SHAPE_RECORD)
		return false;

	const struct btf_member *member = (const struct btf_member *)(type + 1);
	bool has_bit_fields = BTF_INFO_KFLAG(type->info);
	for (unsigned i = 0; i < BTF_INFO_VLEN(type->info); i++, member++) {
		const char *own = name_at(types, member->name_off);

		if (text_equal(own, name))
			*out = (struct type_member){
				.type = member->type,
				.bit_size = has_bit_fields
						    ? BTF_MEMBER_BITFIELD_SIZE(member->offset)
						    : 0,
			};
		else if (*own || !find_member(types, member->type, name, depth + 1, out))
			continue;
		out->bit_offset +=
			has_bit_fields ? BTF_MEMBER_BIT_OFFSET(member->offset) : member->offset;
		return true;
	}
	return false;
}

static bool member_of(const struct type_reader *reader, type_id record, const char *name,
		      struct type_member *out)
{
	return find_member((const struct kernel_types *)reader, record, name, 0, out);
}

static void spell(const struct type_reader *reader, type_id id, struct buffer *out)
{
	const struct kernel_types *types = (const struct kernel_types *)reader;
	const struct btf_type *type = type_at(types, id);
	size_t stars = 0;

	for (int i = 0; i < TYPE_DEEPEST; i++)
		if (is_qualifier(kind_of(type)) || kind_of(type) == BTF_KIND_PTR) {
			stars += kind_of(type) == BTF_KIND_PTR;
			type = type_at(types, type->type);
		}

	unsigned kind = kind_of(type);
	buffer_text(out, kind == BTF_KIND_STRUCT || kind == BTF_KIND_FWD ? "struct "
			 : kind == BTF_KIND_UNION			 ? "union "
			 : kind == BTF_KIND_ENUM			 ? "enum "
			 : kind == BTF_KIND_FUNC_PROTO			 ? "(function_type)"
									 : "");
	buffer_text(out, kind == BTF_KIND_UNKN ? "void" : name_at(types, type->name_off));
	buffer_repeat(out, '*', stars);
}

static bool find_functions(struct kernel_types *types)
{
	void *library = optional_library_open("libbpf.so.1");

#define FIND(name) (types->name = (__typeof__(types->name))dlsym(library, #name))
	return library && FIND(libbpf_set_print) && FIND(btf__parse_split) && FIND(btf__free) &&
	       FIND(btf__find_by_name_kind) && FIND(btf__type_by_id) && FIND(btf__name_by_offset) &&
	       FIND(btf__resolve_size);
#undef FIND
}

static MUST_USE struct error *parse(struct kernel_types *types, const struct system *system,
				    const char *name, struct btf **out)
{
	AUTO_FREE char *path = text_format("%s/sys/kernel/btf/%s", system->root, name);

	TRY_ALLOC(path);
	types->btf = *out = types->btf__parse_split(path, types->btf);
	if (*out)
		return NULL;
	return error_explain(error_system(errno, "cannot read the kernel's types in %s", path),
			     "Variables take a kernel built with CONFIG_DEBUG_INFO_BTF, or its "
			     "debug information (-k). Registers, such as %%di, need neither.");
}

struct error *kernel_types_new(const struct system *system, const char *module,
			       struct kernel_types **out)
{
	AUTO(kernel_types) *types = calloc(1, sizeof(*types));

	TRY_ALLOC(types);
	types->reader =
		(struct type_reader){ .shape = shape_of, .member = member_of, .spell = spell };
	if (!find_functions(types))
		return error_new(ERROR_UNSUPPORTED,
				 "libbpf, which reads the kernel's types, could not be loaded\n%s",
				 optional_library_cure("libbpf1"));
	types->libbpf_set_print(NULL);
	TRY(parse(types, system, "vmlinux", &types->base));
	if (module)
		TRY(parse(types, system, module, &types->module));
	*out = TAKE(types);
	return NULL;
}

void kernel_types_free(struct kernel_types *types)
{
	if (types->module)
		types->btf__free(types->module);
	if (types->base)
		types->btf__free(types->base);
	free(types);
}

/* Where the calling convention puts the integer parameter with this index. */
static struct variable_place place_of_parameter(unsigned index)
{
	static const uint8_t x86_64[] = { 5, 4, 1, 2, 8, 9 };
	enum { X86_64_SP = 7, ARM64_SP = 31, ARM64_COUNT = 8 };
	enum arch arch = arch_of_host();
	bool is_x86 = arch == ARCH_X86_64;
	unsigned count = is_x86 ? COUNT_OF(x86_64) : ARM64_COUNT;

	if (!is_x86 && arch != ARCH_ARM64)
		return (struct variable_place){ 0 };
	if (index < count)
		return (struct variable_place){ .kind = PLACE_REGISTER,
						.dwarf_register = is_x86 ? x86_64[index] : index };
	/* On x86 the return address comes first. */
	return (struct variable_place){ .kind = PLACE_RELATIVE,
					.dwarf_register = is_x86 ? X86_64_SP : ARM64_SP,
					.number = 8 * (int64_t)(index - count + is_x86) };
}

struct error *kernel_types_parameters(const struct kernel_types *types, const char *function,
				      struct variables *out)
{
	int32_t id = types->btf__find_by_name_kind(types->btf, function, BTF_KIND_FUNC);
	const struct btf_type *prototype =
		id > 0 ? type_at(types, type_at(types, (type_id)id)->type) : NULL;

	if (!prototype)
		return error_new(ERROR_NOT_FOUND,
				 "the kernel's BTF does not describe %s\nName registers, or give "
				 "the kernel's debug information with -k.",
				 function);

	const struct btf_param *parameter = (const struct btf_param *)(prototype + 1);
	/* A large result or parameter shifts those after it, in ways that are not worked out. */
	bool is_plain = shape_of(&types->reader, prototype->type).size <= 16;
	out->types = &types->reader;
	for (unsigned i = 0; i < BTF_INFO_VLEN(prototype->info) && parameter->type;
	     i++, parameter++) {
		uint64_t size = shape_of(&types->reader, parameter->type).size;
		struct variable variable = { .name = name_at(types, parameter->name_off),
					     .type = parameter->type };

		is_plain &= size && size <= 8;
		if (is_plain)
			variable.place = place_of_parameter(i);
		TRY_ALLOC(vec_push(&out->all, variable));
	}
	return NULL;
}
