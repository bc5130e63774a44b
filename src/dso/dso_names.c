#include "dso/dso_names.h"

#include "base/text.h"
#include "dso/dso_jit.h"

static struct code_name name_in_jit(const struct dso *dso, uint64_t offset)
{
	const struct jit_function *function = dso_jit_function(dso, offset);

	if (!function)
		return (struct code_name){ dso->remote == REQUEST_RUNNING ? NAME_LOADING
									  : NAME_UNKNOWN };
	return (struct code_name){ NAME_FOUND, strpool_text(&dso->jit->code.names, function->name),
				   function->start, function->size,
				   dso_jit_address(dso, offset) - function->start };
}

static struct code_name name_of_symbol(const struct dso *dso, const struct symbol *symbol,
				       const char *name, uint64_t address)
{
	if (!symbol)
		return (struct code_name){ dso->state == DSO_LOADING ? NAME_LOADING
								     : NAME_UNKNOWN };
	return (struct code_name){ *name ? NAME_FOUND : NAME_EXTENT_ONLY, name, symbol->start,
				   symbol->size, address - symbol->start };
}

static struct code_name name_in_kernel(const struct dso *dso, uint64_t address)
{
	const struct dso *reader = dso->kernel.names_in;
	const char *name = "";
	const struct symbol *symbol = elf_symbols_find(&reader->symbols, address, &name);
	bool is_module = dso != dso->kernel.image && !dso->kernel.generated;

	/* Another module may have had its place by the time that kallsyms was read. */
	if (symbol && is_module && !text_ends_with(name, dso->name))
		symbol = NULL;
	return name_of_symbol(reader, symbol, name, address);
}

struct code_name dso_name_at(const struct dso *dso, uint64_t offset)
{
	struct go_function function;
	const char *name = "";
	uint64_t address;

	if (dso->kind == DSO_JIT)
		return name_in_jit(dso, offset);
	if (dso->kind == DSO_KERNEL)
		return name_in_kernel(dso, offset);
	if (!elf_layout_address(&dso->layout, offset, &address))
		return (struct code_name){ NAME_UNKNOWN };
	if (dso->go && go_table_find(dso->go, address, &function))
		return (struct code_name){ NAME_FOUND, function.name, function.start, function.size,
					   address - function.start };
	const struct symbol *symbol = elf_symbols_find(&dso->symbols, address, &name);

	return name_of_symbol(dso, symbol, name, address);
}

struct code_name dso_variable_at(const struct dso *dso, uint64_t address)
{
	const struct symbol *symbol = symtab_find(&dso->variables, address);

	return name_of_symbol(dso, symbol, symbol ? symtab_name(&dso->variables, symbol) : "",
			      address);
}

static struct source_position *go_place(const struct dso *dso, uint64_t offset)
{
	struct source_position *place = xcalloc(1, sizeof *place);
	struct go_function function;
	const char *file;
	uint64_t address;

	if (elf_layout_address(&dso->layout, offset, &address) &&
	    go_table_find(dso->go, address, &function) &&
	    (file = go_source_line(dso->go, &function, address, &place->line)))
		place->file = xstrdup(file);
	return place;
}

const struct source_position *dso_place_at(struct dso *dso, uint64_t offset, bool *pending)
{
	void *place = u64map_get_pointer(&dso->places, offset);

	*pending = dso->state == DSO_LOADING;
	if (place && place != dso)
		return place;
	if (dso->has_dwarf) {
		if (!place) {
			u64map_set_pointer(&dso->places, offset, dso);
			vec_push(&dso->places_wanted, offset);
		}
		*pending = true;
	} else if (dso->go && !*pending) {
		place = go_place(dso, offset);
		u64map_set_pointer(&dso->places, offset, place);
		return place;
	}
	return NULL;
}
