#include "debuginfo/dwarf_names.h"

#include "base/text.h"
#include "elf/demangle.h"

#include <dwarf.h>

static char *function_name(Dwarf_Die *die)
{
	auto_buffer struct buffer name = { 0 };
	Dwarf_Attribute attribute;
	const char *linkage =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	const char *plain = dwarf_diename(die);

	/* C has linkage names too, for its internal aliases. */
	if (linkage && (text_after(linkage, "_Z") || text_after(linkage, "_R")))
		demangle(&name, linkage);
	else
		buffer_add(&name, plain ? plain : "[unknown]");
	return buffer_take(&name);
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

struct inlined_call dwarf_describe_call(Dwarf_Die *unit, Dwarf_Die *die)
{
	struct inlined_call call = { function_name(die) };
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
