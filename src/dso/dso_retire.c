#include "dso/dso_retire.h"

#include "base/number.h"
#include "dso/dso_names.h"

enum {
	PLACE_BYTES = 200 /* with its slot and its file's name */
};

struct remains {
	struct symtab names;   /* a function once for each of its offsets */
	struct u64map offsets; /* that have a source place */
};

static size_t symtab_bytes(const struct symtab *table)
{
	return table->symbols.capacity * sizeof(struct symbol) + table->names.capacity;
}

size_t dso_bytes(const struct dso *dso)
{
	return sizeof *dso + symtab_bytes(&dso->symbols.named) +
	       symtab_bytes(&dso->symbols.guessed) + cfi_bytes(dso->cfi) + go_table_bytes(dso->go) +
	       dwarf_info_bytes(dso->dwarf) + dso->places.count * PLACE_BYTES;
}

static int compare_recency(const void *a, const void *b)
{
	const struct dso *x = *(struct dso *const *)a, *y = *(struct dso *const *)b;
	int order = COMPARE(y->file.user.mapped_at, x->file.user.mapped_at);

	return order ? order : COMPARE(y->id, x->id);
}

static void choose(struct retirement *retirement, const struct dso *dso)
{
	u64map_set_pointer(&retirement->remains, dso->id, xcalloc(1, sizeof(struct remains)));
}

void retirement_begin(struct retirement *retirement, const struct dso_set *set, size_t allowance)
{
	VEC(struct dso *) unmapped = { 0 };
	size_t spared = 0;

	u64map_foreach(slot, &set->by_id) {
		struct dso *dso = slot->pointer;

		if (dso->kind != DSO_FILE || dso->state != DSO_LOADED || dso->marked || dso->jobs)
			continue;
		/* One that is retired may have loaded its DWARF or a debug file since. */
		if (dso_bytes(dso) == dso->retired_bytes)
			choose(retirement, dso);
		else
			vec_push(&unmapped, dso);
	}
	vec_sort(&unmapped, compare_recency);
	vec_foreach(dso, &unmapped) {
		if (spared < allowance)
			spared += dso_bytes(*dso);
		else
			choose(retirement, *dso);
	}
	vec_free(&unmapped);
}

void retirement_keep(struct retirement *retirement, const struct dso_set *set, uint32_t id,
		     uint64_t offset)
{
	struct remains *kept = u64map_get_pointer(&retirement->remains, id);

	if (!kept)
		return;
	struct dso *dso = dso_set_find(set, id);
	struct code_name found = dso_name_at(dso, offset);

	if (found.naming < NAME_UNKNOWN)
		symtab_add(&kept->names, found.start, found.size, found.name, strlen(found.name),
			   *found.name ? STANDING_LOCAL : STANDING_OBSOLETE);
	/* DWARF is read again when it is wanted, but Go's table is not. */
	if (dso->go && !dso->has_dwarf)
		dso_place_at(dso, offset, &(bool){ false });
	if (u64map_get(&dso->places, offset))
		u64map_set(&kept->offsets, offset, 1);
}

static void retire(struct dso *dso, struct remains *kept)
{
	struct symtab *names = &kept->names;

	dso_keep_places(dso, &kept->offsets);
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
	u64map_foreach(slot, &retirement->remains) {
		struct remains *kept = slot->pointer;

		retire(dso_set_find(set, (uint32_t)slot->key), kept);
		symtab_deinit(&kept->names);
		u64map_deinit(&kept->offsets);
		free(kept);
	}
	u64map_deinit(&retirement->remains);
}

size_t dso_set_retired_bytes(const struct dso_set *set)
{
	size_t bytes = 0;

	u64map_foreach(slot, &set->by_id)
		bytes += ((const struct dso *)slot->pointer)->retired_bytes;
	return bytes;
}
