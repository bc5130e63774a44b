#include "symbol/kallsyms.h"

#include "base/file.h"
#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"

enum {
	PAGE = 4096,
	MAX_FUNCTION = 256 * KIB,
};

/* The padding before a function has a symbol of its own, and never runs. */
static bool is_padding(const char *name)
{
	return text_after(name, "__cfi_") || text_after(name, "__pfx_");
}

static bool ends_text(const char *name)
{
	return text_equal(name, "_etext") || text_equal(name, "_einittext");
}

static bool marks_a_section(const char *name)
{
	return text_equal(name, "_text") || text_equal(name, "_stext") ||
	       text_equal(name, "_sinittext") || text_ends_with(name, "_text_start") ||
	       text_ends_with(name, "_text_end");
}

static void add_line(struct symtab *table, char *line)
{
	const char *at = line;
	uint64_t address;

	if (!scan_hex(&at, &address) || !address || at[0] != ' ' || !at[1] || at[2] != ' ')
		return;
	const char *name = text_trim(line + (at + 3 - line));

	if (!strchr("tTwW", at[1]) || is_padding(name))
		return;
	/* The list gives no sizes, and these come and go between any two of its addresses. */
	if (ends_text(name) || text_ends_with(name, "[bpf]") || strstr(name, "[__builtin__"))
		name = "";
	symtab_add(table, address, 0, name, strlen(name),
		   !*name || marks_a_section(name) ? STANDING_OBSOLETE
		   : at[1] == 'T'                  ? STANDING_EXPORTED
						   : STANDING_LOCAL);
}

static const char *module_of(const struct symtab *table, const struct symbol *symbol)
{
	return strchrnul(symtab_name(table, symbol), '\t');
}

/* A function ends at the next. A module's last has at most the rest of its page. */
static void give_sizes(struct symtab *table)
{
	vec_foreach(symbol, &table->symbols) {
		const struct symbol *next =
			symbol == &vec_last(&table->symbols) ? NULL : symbol + 1;
		uint64_t size = next ? next->start - symbol->start : UINT64_MAX;

		if (size > MAX_FUNCTION ||
		    !text_equal(module_of(table, symbol), module_of(table, next)))
			size = MIN(size, PAGE - symbol->start % PAGE);
		symbol->size = *symtab_name(table, symbol) ? (uint32_t)size : 0;
	}
}

enum kallsyms_outcome kallsyms_read(struct symtab *table, const char *path)
{
	auto_fclose FILE *file = file_open("%s", path);
	char line[1024];
	size_t lines = 0;

	if (!file)
		return KALLSYMS_MISSING;
	/* Only per-CPU offsets, which come first, are shown when addresses are hidden. */
	while (fgets(line, sizeof line, file) && (++lines < 4096 || table->symbols.count))
		add_line(table, line);
	symtab_finish(table);
	give_sizes(table);
	return table->symbols.count ? KALLSYMS_READ : KALLSYMS_HIDDEN;
}
