#include "symbol/dso_retire.h"

#include "base/number.h"
#include "symbol/dso_names.h"

static size_t symtab_bytes(const struct symtab *table)
{
	return table->symbols.capacity * sizeof(struct symbol) + table->names.capacity;
}

size_t dso_bytes(const struct dso *dso)
{
	return sizeof *dso + symtab_bytes(&dso->symbols.named) +
	       symtab_bytes(&dso->symbols.guessed) + cfi_bytes(dso->cfi) + go_table_bytes(dso->go) +
	       dwarf_info_bytes(dso->dwarf);
}

static int compare_recency(const void *a, const void *b)
{
	const struct dso *x = *(struct dso *const *)a, *y = *(struct dso *const *)b;
	int order = COMPARE(y->file.user.mapped_at, x->file.user.mapped_at);

	return order ? order : COMPARE(y->id, x->id);
}

void retirement_begin(struct retirement *retirement, const struct dso_set *set, size_t allowance)
{
	VEC(struct dso *) unmapped = { 0 };
	size_t spared = 0;

	u64map_foreach(slot, &set->by_id) {
		struct dso *dso = slot->pointer;

		/* One that is retired may have loaded its DWARF or a debug file since. */
		if (dso->kind == DSO_FILE && dso->state == DSO_LOADED && !dso->marked &&
		    !dso->jobs && dso_bytes(dso) != dso->retired_bytes)
			vec_push(&unmapped, dso);
	}
	vec_sort(&unmapped, compare_recency);
	vec_foreach(dso, &unmapped) {
		if (spared < allowance)
			spared += dso_bytes(*dso);
		else
			u64map_set_pointer(&retirement->names, (*dso)->id,
					   xcalloc(1, sizeof(struct symtab)));
	}
	vec_free(&unmapped);
}

void retirement_keep_name(struct retirement *retirement, const struct dso_set *set, uint32_t id,
			  uint64_t offset)
{
	struct symtab *kept = u64map_get_pointer(&retirement->names, id);
	struct code_name found = kept ? dso_name_at(dso_set_find(set, id), offset)
				      : (struct code_name){ NAME_UNKNOWN };

	if (found.naming < NAME_UNKNOWN)
		symtab_add(kept, found.start, found.size, found.name, strlen(found.name),
			   *found.name ? STANDING_LOCAL : STANDING_OBSOLETE);
}

/* `names` has a function once for each of its offsets. */
static void retire(struct dso *dso, struct symtab *names)
{
	symtab_finish(names);
	elf_symbols_deinit(&dso->symbols);
	vec_foreach(symbol, &names->symbols)
		symtab_add(&dso->symbols.named, symbol->start, symbol->size,
			   symtab_name(names, symbol), strlen(symtab_name(names, symbol)),
			   symbol->standing);
	if (dso->go)
		dso->symbols.source = MAX(dso->symbols.source, SYMBOLS_FULL);
	cfi_destroy(dso->cfi);
	go_table_destroy(dso->go);
	dwarf_info_destroy(dso->dwarf);
	dso->cfi = NULL;
	dso->go = NULL;
	dso->dwarf = NULL;
	dso->retired_bytes = dso_bytes(dso);
}

void retirement_finish(struct retirement *retirement, struct dso_set *set)
{
	u64map_foreach(slot, &retirement->names) {
		retire(dso_set_find(set, (uint32_t)slot->key), slot->pointer);
		symtab_deinit(slot->pointer);
		free(slot->pointer);
	}
	u64map_deinit(&retirement->names);
}

size_t dso_set_retired_bytes(const struct dso_set *set)
{
	size_t bytes = 0;

	u64map_foreach(slot, &set->by_id)
		bytes += ((const struct dso *)slot->pointer)->retired_bytes;
	return bytes;
}
