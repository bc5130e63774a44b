#include "kernel/kallsyms.h"

#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/kallsyms_line.h"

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

/* The list gives no sizes, and other code comes and goes between any two of these. */
static void add_generated(struct symtab *table, const struct kallsyms_line *line, bool wanted)
{
	const char *name = line->name;
	size_t length = strstr(name, "[__builtin__") ? strcspn(name, "\t") : strlen(name);

	if (wanted && line->address % PAGE == 0 && !text_after(name, "bpf_prog_"))
		symtab_add(table, line->address, PAGE, name, length, STANDING_LOCAL);
	else
		symtab_add(table, line->address, 0, "", 0, STANDING_OBSOLETE);
}

static void add_line(struct symtab *table, const struct kallsyms_line *line,
		     const struct kallsyms_request *request)
{
	const char *name = ends_text(line->name) ? "" : line->name, *tab = strchr(name, '\t');

	if (!line->address || !strchr("tTwW", line->type) || is_padding(name) ||
	    (request->module && !(tab && text_equal(tab + 1, request->module))))
		return;
	if (tab && (text_equal(tab, "\t[bpf]") || text_after(tab, "\t[__builtin__")))
		add_generated(table, line, request->trampolines);
	else
		symtab_add(table, line->address, 0, name, strlen(name),
			   !*name || marks_a_section(name) ? STANDING_OBSOLETE
			   : line->type == 'T'             ? STANDING_EXPORTED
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
		if (symbol->size)
			size = MIN(size, symbol->size);
		symbol->size = *symtab_name(table, symbol) ? (uint32_t)size : 0;
	}
}

static void move_kernel(struct symtab *table, uint64_t distance)
{
	size_t kept = 0;

	vec_foreach(symbol, &table->symbols) {
		symbol->start += distance;
		if (!*module_of(table, symbol))
			table->symbols.items[kept++] = *symbol;
	}
	table->symbols.count = kept;
}

enum kallsyms_outcome kallsyms_read(struct symtab *table, FILE *file,
				    struct kallsyms_request *request)
{
	struct kallsyms_line line;
	uint64_t anchor = 0;
	size_t lines = 0;

	if (!file)
		return KALLSYMS_MISSING;
	/* Only per-CPU offsets, which come first, are shown when addresses are hidden. */
	while (kallsyms_next_line(file, &line) &&
	       (++lines < 4096 || line.address || table->symbols.count)) {
		if (!anchor && text_equal(line.name, request->anchor.name))
			anchor = line.address;
		add_line(table, &line, request);
	}
	if (!request->anchor.address)
		request->anchor.address = anchor;
	if (request->of_another_boot && !anchor)
		table->symbols.count = 0;
	if (anchor && (anchor != request->anchor.address || request->of_another_boot))
		move_kernel(table, request->anchor.address - anchor);
	symtab_finish(table);
	give_sizes(table);
	return table->symbols.count ? KALLSYMS_READ : KALLSYMS_HIDDEN;
}
