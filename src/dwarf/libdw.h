/*
 * A program's DWARF as libdw reads it, for the variables and types that our own readers skip. libdw
 * is loaded on first use, and finds separate debug files. The caller owns the result, and what it
 * is told lasts as long. libdw is not thread-safe, so only one thread may use it.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "dwarf/variables.h"

#define LIBDW_FUNCTIONS(X)              \
	X(dwfl_begin)                   \
	X(dwfl_end)                     \
	X(dwfl_report_elf)              \
	X(dwfl_report_end)              \
	X(dwfl_errmsg)                  \
	X(dwfl_standard_find_debuginfo) \
	X(dwfl_module_getdwarf)         \
	X(dwfl_module_eh_cfi)           \
	X(dwfl_module_dwarf_cfi)        \
	X(dwarf_get_units)              \
	X(dwarf_child)                  \
	X(dwarf_siblingof)              \
	X(dwarf_tag)                    \
	X(dwarf_haspc)                  \
	X(dwarf_entrypc)                \
	X(dwarf_diename)                \
	X(dwarf_attr)                   \
	X(dwarf_attr_integrate)         \
	X(dwarf_hasattr)                \
	X(dwarf_formref_die)            \
	X(dwarf_formudata)              \
	X(dwarf_formsdata)              \
	X(dwarf_die_addr_die)           \
	X(dwarf_peel_type)              \
	X(dwarf_aggregate_size)         \
	X(dwarf_getlocation)            \
	X(dwarf_getlocations)           \
	X(dwarf_ranges)                 \
	X(dwarf_getlocation_addr)       \
	X(dwarf_getlocation_attr)       \
	X(dwarf_formaddr)               \
	X(dwarf_cfi_addrframe)          \
	X(dwarf_frame_cfa)              \
	X(dwarf_cu_die)                 \
	X(dwarf_getsrcfiles)            \
	X(dwarf_filesrc)                \
	X(dwarf_decl_line)              \
	X(dwarf_formstring)             \
	X(dwarf_getsrclines)            \
	X(dwarf_onesrcline)             \
	X(dwarf_lineaddr)               \
	X(dwarf_lineno)                 \
	X(dwarf_linesrc)                \
	X(dwarf_linebeginstatement)     \
	X(dwarf_lineendsequence)        \
	X(dwarf_lineprologueend)

struct libdw {
	struct type_reader reader;
	Dwfl_Callbacks callbacks;
	Dwfl *session;
	Dwfl_Module *module;
	Dwarf *dwarf;
#define MEMBER(name) __typeof__(name) *(name);
	LIBDW_FUNCTIONS(MEMBER)
#undef MEMBER
};

MUST_USE struct error *libdw_new(const char *path, struct libdw **out);
void libdw_free(struct libdw *dw);
DEFINE_AUTO(libdw)

/* The type of a variable, a member, or what a type is made from. */
type_id libdw_type_of(const struct libdw *dw, Dwarf_Die *die);
/* An attribute that is a number, or else `fallback`. */
uint64_t libdw_number(const struct libdw *dw, Dwarf_Die *die, unsigned name, uint64_t fallback);
/* The type without its typedefs and qualifiers. False for void. */
bool libdw_peel(const struct libdw *dw, type_id type, Dwarf_Die *out);
/* False for a static member, and for a virtual base class, whose place is computed. */
bool libdw_place_member(const struct libdw *dw, Dwarf_Die *die, struct type_member *out);
/* Whether `op`, of the attribute's expression, is a link address. */
bool libdw_address(const struct libdw *dw, Dwarf_Attribute *attribute, const Dwarf_Op *op,
		   uint64_t *out);

/* Adds "0-12,20-35": the offsets from `origin` at which the variable has a place, without their
 * ends. */
void libdw_spell_lifetime(const struct libdw *dw, const struct variable *variable, uint64_t origin,
			  struct buffer *out);

/* Declares `child`, and runs the statement for each child of `parent`. */
#define libdw_for_each_child(dw, child, parent)                                                   \
	for (Dwarf_Die die_, *(child) = (dw)->dwarf_child(parent, &die_) ? NULL : &die_; (child); \
	     (child) = (dw)->dwarf_siblingof(&die_, &die_) ? NULL : &die_)
