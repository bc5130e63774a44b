#include "kernel/vmlinux.h"

#include "base/text.h"
#include "debuginfo/dwarf_info.h"
#include "elf/symbol_list.h"
#include "os/safe_open.h"

static void list_candidate_paths(const struct symbol_options *options, const char *release,
				 const struct build_id *id, string_vec *paths)
{
	/* Each has the release between its two parts. */
	static const char *const usual[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const char *roots[] = { options->symfs, "" };

	vec_foreach(directory, &options->debug_directories) {
		vec_push(paths, build_id_path(*directory, id, ".debug"));
		vec_push(paths, xasprintf("%s/vmlinux", *directory));
	}
	for (size_t root = !options->symfs; root < COUNT_OF(roots); root++) {
		auto_free char *directory = xasprintf("%s/usr/lib/debug", roots[root]);

		vec_push(paths, build_id_path(directory, id, ".debug"));
		for (size_t i = 0; i < COUNT_OF(usual); i++)
			vec_push(paths, xasprintf("%s%s%s%s", roots[root], usual[i][0], release,
						  usual[i][1]));
		vec_push(paths, xasprintf("%s/boot/vmlinux", roots[root]));
	}
	vec_push(paths, xstrdup("vmlinux"));
}

static bool find_symbol(const struct elf_file *file, const char *wanted, uint64_t *address)
{
	struct symbol_list list;
	const char *name;
	GElf_Sym symbol;

	if (!symbol_list_open(&list, file, SHT_SYMTAB))
		return false;
	for (int i = 0; (name = symbol_list_get(&list, i, &symbol)); i++) {
		if (text_equal(name, wanted)) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}

static void read_functions(const struct elf_file *file, uint64_t bias, struct symtab *table)
{
	struct elf_symbols symbols;

	elf_symbols_read(&symbols, file, NULL);
	*table = symbols.named;
	symbols.named = (struct symtab){ 0 };
	elf_symbols_deinit(&symbols);
	vec_foreach(symbol, &table->symbols)
		symbol->start += bias;
	symtab_finish(table);
}

struct vmlinux vmlinux_find(const struct symbol_options *options, const char *release,
			    const struct build_id *id, const struct anchor *anchor,
			    struct symtab *symbols)
{
	CLEANUP(string_vec_free) string_vec paths = { 0 };

	if (options->vmlinux)
		vec_push(&paths, xstrdup(options->vmlinux));
	else if (id->size && !options->ignore_vmlinux)
		list_candidate_paths(options, release, id, &paths);
	vec_foreach(path, &paths) {
		auto_close int fd = anchor->address ? open_regular(*path) : -1;
		CLEANUP(elf_file_close) struct elf_file file = { 0 };
		uint64_t linked_at;

		if (fd < 0 || !elf_file_open(&file, fd))
			continue;
		struct build_id own = elf_file_build_id(&file);

		if ((id->size && !build_id_matches(&own, id)) ||
		    !find_symbol(&file, anchor->name, &linked_at))
			continue;
		struct vmlinux found = { xstrdup(*path), .bias = anchor->address - linked_at,
					 .has_dwarf = dwarf_info_present(&file) };

		elf_layout_init(&found.layout, &file);
		if (symbols)
			read_functions(&file, found.bias, symbols);
		return found;
	}
	return (struct vmlinux){ .refused = options->vmlinux && anchor->address };
}
