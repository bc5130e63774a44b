#include "elf/symtab.h"

#include "base/ranges.h"

enum {
	MAX_NAME_BYTES = 512 * MIB,
	MAX_NESTED = 8, /* how many symbols inside another are looked past */
};

bool symtab_add(struct symtab *table, uint64_t start, uint64_t size, const char *name,
		size_t length, enum symbol_standing standing)
{
	if (size > UINT32_MAX || table->names.length + length >= MAX_NAME_BYTES)
		return false;
	vec_push(&table->symbols,
		 { start, (uint32_t)size, (uint32_t)table->names.length, standing });
	buffer_append(&table->names, name, length);
	buffer_append(&table->names, "", 1);
	return true;
}

/* Negative if `a` is the better known: read rather than __read or __GI___libc_read. */
static int compare_aliases(const struct symtab *table, const struct symbol *a,
			   const struct symbol *b)
{
	const char *x = symtab_name(table, a), *y = symtab_name(table, b);
	int order = COMPARE(a->standing == STANDING_OBSOLETE, b->standing == STANDING_OBSOLETE);

	if (!order)
		order = COMPARE(strspn(x, "_"), strspn(y, "_"));
	if (!order)
		order = COMPARE(b->standing, a->standing);
	if (!order)
		order = COMPARE(strlen(x), strlen(y));
	return order ? order : strcmp(x, y);
}

void symtab_finish(struct symtab *table)
{
	struct symbol *kept = NULL;

	ranges_sort(&table->symbols);
	vec_foreach(symbol, &table->symbols) {
		if (!kept || kept->start != symbol->start) {
			kept = kept ? kept + 1 : symbol;
			*kept = *symbol;
		} else if (!kept->size != !symbol->size
				   ? !kept->size
				   : compare_aliases(table, symbol, kept) < 0) {
			*kept = *symbol;
		}
	}
	table->symbols.count = kept ? (size_t)(kept - table->symbols.items) + 1 : 0;
	vec_shrink(&table->symbols);
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t address)
{
	size_t count = ranges_up_to(&table->symbols, address);

	for (size_t back = 1; back <= MIN(count, MAX_NESTED); back++) {
		const struct symbol *symbol = &table->symbols.items[count - back];

		if (address - symbol->start < symbol->size)
			return symbol;
	}
	return NULL;
}

uint64_t symtab_next_start(const struct symtab *table, uint64_t address)
{
	size_t count = ranges_up_to(&table->symbols, address);

	return count < table->symbols.count ? table->symbols.items[count].start : UINT64_MAX;
}

void symtab_deinit(struct symtab *table)
{
	vec_free(&table->symbols);
	buffer_deinit(&table->names);
}
