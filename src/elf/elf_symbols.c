#include "elf/elf_symbols.h"

#include "arch/arch.h"
#include "base/number.h"
#include "base/text.h"
#include "elf/code_extent.h"
#include "elf/frame_section.h"
#include "elf/plt.h"
#include "elf/symbol_list.h"

#include <lzma.h>

#define MAX_MINI_DEBUG_SIZE (256 * MIB)

enum {
	OLD_VERSION = 0x8000,
	MOST_TRACED = 4096, /* symbols without a size; each takes a read */
	LONGEST_UNIT = 255,
	LONGEST_FRAME_DUMMY = 128,
};

/* BOLT takes the stripped code after frame_dummy for a part of it, and writes that down. */
static bool claims_stripped_code(const GElf_Sym *symbol, const char *name)
{
	const char *suffix = *name == 'f' ? text_after(name, "frame_dummy") : NULL;

	return suffix && (*suffix == '.' || (!*suffix && symbol->st_size > LONGEST_FRAME_DUMMY));
}

static bool is_code(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	if (!*name || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return false;
	if (type == STT_FUNC || type == STT_GNU_IFUNC)
		return !claims_stripped_code(symbol, name);
	/* Assembly often leaves the type out. $x and the like only mark where code begins. */
	return type == STT_NOTYPE && name[0] != '$' && name[0] != '.' &&
	       !text_after(name, "__start_") && !text_after(name, "__stop_") &&
	       gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) &&
	       section.sh_flags & SHF_EXECINSTR &&
	       symbol->st_value - section.sh_addr < section.sh_size;
}

static bool is_variable(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
	return *name && symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE &&
	       GELF_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

typedef bool symbol_test(const struct elf_file *file, const GElf_Sym *symbol, const char *name);

/* Local symbols come after one that names their source file. Returns its offset in `units`. */
static uint32_t add_unit(struct raw_symbols *raw, const char *path)
{
	const char *name = text_base_name(path);

	/* Link-time optimisation mixes the files, and gives the mixture a name of its own. */
	if (!*name || *name == '<' || text_equal(name, "ld-temp.o") ||
	    raw->units.length > INT32_MAX)
		return 0;
	buffer_append(&raw->units, "", 1);
	size_t offset = raw->units.length;

	buffer_append(&raw->units, name, strnlen(name, LONGEST_UNIT));
	return (uint32_t)offset;
}

/* The linker makes a hidden global symbol local, and may list it under any file. */
static void add_raw_symbol(struct raw_symbols *raw, const struct symbol *added,
			   const GElf_Sym *symbol, uint32_t unit)
{
	bool is_global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL ||
			 GELF_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT;

	vec_push(&raw->all, { *added, is_global ? 0 : unit, is_global,
			      GELF_ST_BIND(symbol->st_info) == STB_WEAK });
}

/* `raw` may be NULL. */
static bool add_symbols(struct symtab *table, struct raw_symbols *raw, const struct elf_file *file,
			uint32_t type, symbol_test *is_wanted)
{
	struct symbol_list list;
	uint32_t unit = 0;
	const char *name;
	GElf_Sym symbol;

	if (!symbol_list_open(&list, file, type))
		return false;
	for (int i = 0; (name = symbol_list_get(&list, i, &symbol)); i++) {
		if (raw && GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			unit = add_unit(raw, name);
		if (!is_wanted(file, &symbol, name))
			continue;
		size_t length = strcspn(name, "@"); /* name@old, name@@default */
		GElf_Versym version = 0;
		enum symbol_standing standing = GELF_ST_BIND(symbol.st_info) == STB_LOCAL
							? STANDING_LOCAL
							: STANDING_EXPORTED;

		if (list.versions)
			gelf_getversym(list.versions, i, &version);
		if ((name[length] && name[length + 1] != '@') || version & OLD_VERSION ||
		    GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE)
			standing = STANDING_OBSOLETE;
		if (symtab_add(table, symbol.st_value, symbol.st_size, name, length, standing) &&
		    raw)
			add_raw_symbol(raw, &vec_last(&table->symbols), &symbol, unit);
	}
	return true;
}

static bool decompress_xz(struct cursor in, struct buffer *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_SIZE, 0);
	uint8_t block[16 * KIB];

	stream.next_in = in.at;
	stream.avail_in = in.left;
	while (status == LZMA_OK && out->length < MAX_MINI_DEBUG_SIZE) {
		stream.next_out = block;
		stream.avail_out = sizeof block;
		status = lzma_code(&stream, LZMA_FINISH);
		buffer_append(out, (const char *)block, sizeof block - stream.avail_out);
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

/* MiniDebugInfo: a compressed ELF file with the symbols that .dynsym lacks. */
static bool add_mini_debug_symbols(struct symtab *table, struct raw_symbols *raw,
				   const struct elf_file *file)
{
	auto_buffer struct buffer image = { 0 };
	CLEANUP(elf_file_close) struct elf_file inner = { 0 };
	struct elf_section section;

	return elf_file_section(file, ".gnu_debugdata", &section) &&
	       decompress_xz(elf_section_bytes(&section), &image) &&
	       elf_file_open_memory(&inner, image.bytes, image.length) &&
	       add_symbols(table, raw, &inner, SHT_SYMTAB, is_code);
}

static enum symbol_source add_best_symbols(struct symtab *table, struct raw_symbols *raw,
					   const struct elf_file *file,
					   const struct elf_file *debug)
{
	if (debug && add_symbols(table, raw, debug, SHT_SYMTAB, is_code))
		return SYMBOLS_DEBUG_FILE;
	if (add_symbols(table, raw, file, SHT_SYMTAB, is_code))
		return SYMBOLS_FULL;
	bool dynamic = add_symbols(table, raw, file, SHT_DYNSYM, is_code);

	if (add_mini_debug_symbols(table, raw, file))
		return SYMBOLS_MINI_DEBUG;
	return dynamic ? SYMBOLS_DYNAMIC : SYMBOLS_NONE;
}

static void add_unwind_ranges(struct elf_symbols *symbols, const struct elf_file *file)
{
	frame_entry_vec entries = { 0 };
	struct frame_section section;

	if (frame_section_find_eh(file, &section))
		frame_section_list(&section, file->header.e_ident, &entries);
	if (symbols->source <= SYMBOLS_DYNAMIC && frame_section_find_debug(file, &section))
		frame_section_list(&section, file->header.e_ident, &entries);
	vec_foreach(entry, &entries)
		if (!symtab_find(&symbols->named, entry->start))
			symtab_add(&symbols->guessed, entry->start, entry->size, "", 0,
				   STANDING_OBSOLETE);
	vec_free(&entries);
	symtab_finish(&symbols->guessed);
}

static uint64_t section_end(const struct elf_file *file, uint64_t address)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (section.header.sh_flags & SHF_EXECINSTR &&
		    address - section.header.sh_addr < section.header.sh_size)
			return section.header.sh_addr + section.header.sh_size;
	return address;
}

static bool ends_c_runtime(const char *name)
{
	return text_equal(name, "frame_dummy") || text_after(name, "__x86.get_pc_thunk.");
}

/* Up to the next function that is known. Stripping may have hidden one that comes earlier. */
static uint64_t room_after(const struct elf_symbols *symbols, const struct elf_file *file,
			   uint64_t start)
{
	uint64_t next = MIN(symtab_next_start(&symbols->named, start),
			    symtab_next_start(&symbols->guessed, start));

	return MIN(next, section_end(file, start)) - start;
}

/*
 * A symbol without a size ends where its unwind entry does, or else where its instructions do. If
 * those cannot be followed, it is trusted up to the next one of a full table, except for the last
 * of the C runtime, which comes just before the program's own code.
 */
static uint64_t find_size(const struct elf_symbols *symbols, const struct elf_file *file,
			  const struct symbol *symbol, size_t *traced)
{
	const struct symbol *range = symtab_find(&symbols->guessed, symbol->start);

	if (range)
		return MIN(symtab_next_start(&symbols->named, symbol->start),
			   range->start + range->size) -
		       symbol->start;
	if (code_extent_is_readable(file) && ++*traced <= MOST_TRACED)
		return code_extent(file, symbol->start, room_after(symbols, file, symbol->start));
	if (symbols->source <= SYMBOLS_DYNAMIC ||
	    ends_c_runtime(symtab_name(&symbols->named, symbol)))
		return 0;
	return room_after(symbols, file, symbol->start);
}

/* The GNU linker cannot, and the others sign their work. */
static bool linker_can_fold(const struct elf_file *file)
{
	struct elf_section section;

	if (elf_file_section(file, ".note.gnu.gold-version", &section))
		return true;
	if (!elf_file_section(file, ".comment", &section))
		return false;
	for (struct cursor comments = elf_section_bytes(&section);
	     comments.left && !comments.failed;) {
		const char *comment = cursor_string(&comments);

		if (text_after(comment, "Linker: ") || text_after(comment, "mold "))
			return true;
	}
	return false;
}

/* Inside another function, a symbol without a size is only a label. */
static void drop_inner_labels(struct symtab *table)
{
	uint64_t covered_until = 0;
	size_t kept = 0;

	vec_foreach(symbol, &table->symbols) {
		if (symbol->size || symbol->start >= covered_until)
			table->symbols.items[kept++] = *symbol;
		covered_until = MAX(covered_until, symbol->start + symbol->size);
	}
	table->symbols.count = kept;
}

void elf_symbols_read(struct elf_symbols *symbols, const struct elf_file *file,
		      const struct elf_file *debug)
{
	CLEANUP(raw_symbols_deinit) struct raw_symbols raw = { 0 };
	size_t traced = 0;

	*symbols = (struct elf_symbols){ 0 };
	symbols->source = add_best_symbols(&symbols->named, &raw, file, debug);
	symtab_finish(&symbols->named);
	drop_inner_labels(&symbols->named);
	raw.linker_can_fold = linker_can_fold(file) || (debug && linker_can_fold(debug));
	identities_find(&symbols->identities, &symbols->named, &raw);
	add_unwind_ranges(symbols, file);
	vec_foreach(symbol, &symbols->named.symbols) {
		uint64_t size =
			symbol->size ? symbol->size : find_size(symbols, file, symbol, &traced);

		symbol->size = (uint32_t)MIN(size, UINT32_MAX);
	}
	plt_add_stubs(file, &symbols->named, &symbols->guessed);
	symtab_finish(&symbols->guessed);
}

void elf_variables_read(struct symtab *table, const struct elf_file *file,
			const struct elf_file *debug)
{
	if (!(debug && add_symbols(table, NULL, debug, SHT_SYMTAB, is_variable)) &&
	    !add_symbols(table, NULL, file, SHT_SYMTAB, is_variable))
		add_symbols(table, NULL, file, SHT_DYNSYM, is_variable);
	symtab_finish(table);
}

void elf_symbols_follow_jumps(struct elf_symbols *symbols, const struct elf_file *file)
{
	CLEANUP(symtab_deinit) struct symtab targets = { 0 };

	vec_foreach(symbol, &symbols->named.symbols) {
		const Elf_Data *code =
			elf_file_data_at(file, symbol->start, symbol->size, ELF_T_BYTE);
		uint64_t target =
			code && arch.jump_target
				? arch.jump_target(code->d_buf, code->d_size, symbol->start)
				: 0;
		const struct symbol *range = symtab_find(&symbols->guessed, target);
		const char *name = symtab_name(&symbols->named, symbol);

		if (range && range->start == target)
			symtab_add(&targets, target, range->size, name, strlen(name),
				   STANDING_LOCAL);
	}
	vec_foreach(target, &targets.symbols) {
		const char *name = symtab_name(&targets, target);

		symtab_add(&symbols->guessed, target->start, target->size, name, strlen(name),
			   STANDING_LOCAL);
	}
	symtab_finish(&symbols->guessed);
}

const struct symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address,
				      const char **name)
{
	const struct symtab *tables[] = { &symbols->named, &symbols->guessed };

	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		const struct symbol *symbol = symtab_find(tables[i], address);

		if (symbol) {
			*name = symtab_name(tables[i], symbol);
			return symbol;
		}
	}
	return NULL;
}

static uint32_t find_defined(const struct elf_file *file, uint32_t type, const char *const *names)
{
	struct symbol_list list;
	uint32_t found = 0;
	const char *name;
	GElf_Sym symbol;

	if (!symbol_list_open(&list, file, type))
		return 0;
	for (int i = 0; (name = symbol_list_get(&list, i, &symbol)); i++)
		for (size_t bit = 0; symbol.st_shndx != SHN_UNDEF && names[bit]; bit++)
			if (*name == *names[bit] && strcmp(name, names[bit]) == 0)
				found |= UINT32_C(1) << bit;
	return found;
}

uint32_t elf_symbols_exported(const struct elf_file *file, const char *const *names)
{
	return find_defined(file, SHT_DYNSYM, names);
}

uint32_t elf_symbols_defined(const struct elf_file *file, const char *const *names)
{
	uint32_t exported = elf_symbols_exported(file, names);

	return exported ? exported : find_defined(file, SHT_SYMTAB, names);
}

void elf_symbols_list(const struct elf_file *file, const char *const *prefixes,
		      struct symtab *table)
{
	struct symbol_list list;
	const char *name;
	GElf_Sym symbol;

	if (!symbol_list_open(&list, file, SHT_SYMTAB) &&
	    !symbol_list_open(&list, file, SHT_DYNSYM))
		return;
	for (int i = 0; (name = symbol_list_get(&list, i, &symbol)); i++)
		for (const char *const *prefix = prefixes; symbol.st_shndx != SHN_UNDEF && *prefix;
		     prefix++)
			if (*name == **prefix && text_after(name, *prefix))
				symtab_add(table, symbol.st_value, symbol.st_size, name,
					   strlen(name), STANDING_LOCAL);
}

void elf_symbols_deinit(struct elf_symbols *symbols)
{
	symtab_deinit(&symbols->named);
	symtab_deinit(&symbols->guessed);
	identities_deinit(&symbols->identities);
}
