#include "debuginfo/dwarf_names.h"

#include "base/text.h"
#include "elf/demangle.h"
#include "elf/symbol_name.h"

#include <dwarf.h>

enum {
	MOST_LINKS = 16, /* from an entry to its declaration */
	MOST_SCOPES = 32,
};

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
}

/* The entry that stands in the scope where the source declares it. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int links = 0; links < MOST_LINKS; links++) {
		Dwarf_Die next;

		if (!follow(&die, DW_AT_abstract_origin, &next) &&
		    !follow(&die, DW_AT_specification, &next) &&
		    !follow(&die, DW_AT_signature, &next))
			break;
		die = next;
	}
	return die;
}

/* NULL for C's linkage names, which are internal aliases. */
static const char *mangled_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	if (!name)
		name = dwarf_formstring(
			dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
	return name && symbol_is_mangled(name) ? name : NULL;
}

static bool has_scopes(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0) {
	case -1: /* a unit that dwz has made */
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case DW_LANG_Rust:
		return true;
	default:
		return false;
	}
}

static bool find_scope(struct dwarf_parents *parents, Dwarf_Die *declaration, Dwarf_Die *scope)
{
	for (Dwarf_Die inner = *declaration;
	     has_scopes(&inner) && dwarf_parent(parents, &inner, scope); inner = *scope)
		if (dwarf_tag(scope) != DW_TAG_lexical_block)
			return true;
	return false;
}

static const char *own_name(Dwarf_Die *die, bool has_call_operator)
{
	const char *name = dwarf_diename(die);

	if (name)
		return name;
	switch (dwarf_tag(die)) {
	case DW_TAG_namespace:
		return "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return has_call_operator ? "{lambda}" : "{unnamed type}";
	default:
		return "[unknown]";
	}
}

/* g++ gives no linkage name to what is local to a file, so its scopes are put together here. */
static char *function_name(struct dwarf_parents *parents, Dwarf_Die *function)
{
	auto_buffer struct buffer name = { 0 };
	const char *parts[MOST_SCOPES], *mangled = NULL;
	Dwarf_Die die = *function;
	size_t count = 0;

	while (count < MOST_SCOPES && !(mangled = mangled_name(&die))) {
		Dwarf_Die declaration = declaration_of(die);

		parts[count] =
			own_name(&declaration, count && text_after(parts[count - 1], "operator()"));
		count++;
		if (!find_scope(parents, &declaration, &die))
			break;
	}
	if (mangled && count)
		demangle_fully(&name, mangled);
	else if (mangled)
		demangle(&name, mangled);
	while (count--)
		buffer_printf(&name, "%s%s", name.length ? "::" : "", parts[count]);
	return buffer_take(&name);
}

static char *function_signature(Dwarf_Die *function)
{
	auto_buffer struct buffer signature = { 0 };
	const char *mangled = mangled_name(function);

	if (!mangled)
		return NULL;
	demangle_fully(&signature, mangled);
	return buffer_take(&signature);
}

/* `unit` has the list of files for the unit of `call`, which lacks its own if it is split. */
static const char *file_of_definition(Dwarf_Die *unit, const Dwarf_Die *call, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die other;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0)
		return NULL;
	if (attribute.cu != call->cu)
		unit = dwarf_cu_die(attribute.cu, &other, NULL, NULL, NULL, NULL, NULL, NULL);
	return unit && dwarf_getsrcfiles(unit, &files, NULL) == 0
		       ? dwarf_filesrc(files, index, NULL, NULL)
		       : NULL;
}

/* A lambda has the place of its type, and may share a line with another. */
static char *function_place(struct dwarf_parents *parents, Dwarf_Die *unit, Dwarf_Die *call)
{
	const char *mangled = mangled_name(call);
	Dwarf_Die declaration = declaration_of(*call), scope, *placed = call;
	int line, column;

	if (mangled && !symbol_may_be_static(mangled))
		return NULL;
	if (!mangled && find_scope(parents, &declaration, &scope) &&
	    dwarf_tag(&scope) != DW_TAG_namespace && !dwarf_diename(&scope) &&
	    text_after(own_name(&declaration, false), "operator()"))
		placed = &scope;
	const char *file = file_of_definition(unit, call, placed);

	if (!file || dwarf_decl_line(placed, &line) != 0)
		return NULL;
	if (placed == &scope && dwarf_decl_column(placed, &column) == 0)
		return xasprintf("%s:%d:%d", text_base_name(file), line, column);
	return xasprintf("%s:%d", text_base_name(file), line);
}

char *dwarf_callee(struct dwarf_parents *parents, Dwarf_Die *call_site)
{
	Dwarf_Die function;

	if (!follow(call_site, DW_AT_call_origin, &function) &&
	    !follow(call_site, DW_AT_abstract_origin, &function))
		return NULL;
	return mangled_name(&function) ? function_signature(&function)
				       : function_name(parents, &function);
}

char *dwarf_source_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!file)
		return NULL;
	/* libdw has joined the two already if the file is in that very directory. */
	if (*file == '/' || !directory ||
	    (text_after(file, directory) && file[strlen(directory)] == '/'))
		return xstrdup(file);
	return xasprintf("%s/%s", directory, file);
}

struct inlined_call dwarf_describe_call(struct dwarf_parents *parents, Dwarf_Die *unit,
					Dwarf_Die *die)
{
	struct inlined_call call = { .function = function_name(parents, die),
				     .signature = function_signature(die),
				     .place = function_place(parents, unit, die) };
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) == 0 &&
	    dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line) == 0 &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0) {
		call.file = dwarf_source_path(unit, dwarf_filesrc(files, file, NULL, NULL));
		call.line = (int)line;
	}
	return call;
}
