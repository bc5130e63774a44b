#include "dso/file/file_dso.h"

#include "base/number.h"
#include "base/text.h"
#include "debuginfo/go_position.h"
#include "dso/file/advice.h"
#include "dso/file/opening.h"
#include "dso/file/rewrite.h"
#include "dso/file/symbols.h"
#include "dso/needs.h"
#include "dso/sources.h"

static const struct dso_tables *tables(const struct dso *dso)
{
	return &as_file(dso)->tables;
}

static bool is_complete(const struct dso *dso)
{
	return as_file(dso)->state == FILE_LOADED && !as_file(dso)->busy;
}

static bool awaits_symbols(const struct file_dso *file)
{
	return file->state == FILE_OPENED || file->state == FILE_LOADING;
}

static bool is_loading(const struct dso *dso)
{
	const struct file_dso *file = as_file(dso);

	return awaits_symbols(file) || file->state == FILE_OPENING || file->download ||
	       file->symbols_job;
}

static struct code_name name_at(const struct dso *dso, uint64_t offset)
{
	const struct file_dso *file = as_file(dso);
	struct go_function function;
	const char *name = "";
	uint64_t address;

	if (!elf_layout_address(&file->tables.layout, offset, &address))
		return (struct code_name){ NAME_UNKNOWN };
	if (file->tables.go && go_table_find(file->tables.go, address, &function))
		return (struct code_name){ NAME_FOUND, function.name, function.start, function.size,
					   address - function.start };
	const struct symbol *symbol = elf_symbols_find(&file->symbols, address, &name);
	struct code_name found = code_name_of(symbol, name, address, awaits_symbols(file));

	if (symbol)
		found.identities = identities_at(&file->symbols.identities, symbol->start);
	return found;
}

static struct code_name variable_at(const struct dso *dso, uint64_t address)
{
	const struct file_dso *file = as_file(dso);
	const struct symbol *symbol = symtab_find(&file->variables, address);

	return code_name_of(symbol, symbol ? symtab_name(&file->variables, symbol) : "", address,
			    awaits_symbols(file) || file_awaits_variables(file));
}

static struct code locate(struct dso *dso, uint64_t address)
{
	uint64_t offset = 0;
	bool is_inside = elf_layout_offset(&as_file(dso)->tables.layout, address, &offset);

	return (struct code){ is_inside ? dso : NULL, offset };
}

/* Go's table is in memory, so its lines need no job. NULL for code that is not Go's. */
static const struct source_position *go_position_at(struct file_dso *file, uint64_t offset)
{
	struct source_position *position = u64map_get_pointer(&file->positions.known, offset);
	struct go_function function;
	uint64_t address;

	if (position || !elf_layout_address(&file->tables.layout, offset, &address) ||
	    !go_table_find(file->tables.go, address, &function))
		return position;
	position = xcalloc(1, sizeof *position);
	go_position_look_up(file->tables.go, &function, address, position);
	u64map_set_pointer(&file->positions.known, offset, position);
	return position;
}

/* Go's table is preferred to DWARF if it has all that DWARF would give. */
static bool prefers_go_table(const struct file_dso *file)
{
	return file->tables.go && (go_table_has_inlined_calls(file->tables.go) ||
				   (!awaits_symbols(file) && !file->positions.has_dwarf));
}

static const struct source_position *position_at(struct dso *dso, uint64_t offset, bool *pending)
{
	struct file_dso *file = as_file(dso);
	const struct source_position *position =
		prefers_go_table(file) ? go_position_at(file, offset) : NULL;

	*pending = !position && awaits_symbols(file);
	return position ? position : positions_find(&file->positions, offset, pending);
}

static void provide(struct dso *dso, const struct dso_needs *needs)
{
	struct file_dso *file = as_file(dso);

	if (file->state == FILE_UNOPENED && file->busy)
		file_open_later(file);
	if (needs->variables)
		file_load_variables(file);
	if (file->state == FILE_OPENED)
		file_load_symbols(file, -1);
	if (needs->debug_file)
		file_download(file);
	positions_load(&file->positions, dso, &needs->positions,
		       &(struct dwarf_source){ file->access, file->downloaded_path,
					       &file->tables.layout });
	dso_load_sources(dso, &needs->sources,
			 (struct source_context){ file->access.file.user, file->owner,
						  file->access.stamp.modified });
}

static void release_lines(struct dso *dso, uint64_t unused_since)
{
	if (!dso_is_retired(dso))
		positions_release(&as_file(dso)->positions, unused_since);
}

static size_t bytes(const struct dso *dso)
{
	const struct file_dso *file = as_file(dso);

	return sizeof *file + elf_symbols_bytes(&file->symbols) + cfi_bytes(file->tables.cfi) +
	       go_table_bytes(file->tables.go) + positions_bytes(&file->positions);
}

static void retire(struct dso *dso, const struct u64map *offsets)
{
	struct file_dso *file = as_file(dso);
	CLEANUP(symtab_deinit) struct symtab sampled = { 0 }; /* a function once for each offset */
	struct identities identities = { 0 };

	u64map_foreach(slot, offsets) {
		struct code_name found = name_at(dso, slot->key);

		if (found.naming < NAME_UNKNOWN)
			symtab_add(&sampled, found.start, found.size, found.name,
				   strlen(found.name),
				   *found.name ? STANDING_LOCAL : STANDING_OBSOLETE);
		/* DWARF is read again when it is wanted, but Go's table is not. */
		position_at(dso, slot->key, &(bool){ false });
	}
	symtab_finish(&sampled);
	vec_foreach(symbol, &sampled.symbols)
		identities_append(&identities,
				  identities_at(&file->symbols.identities, symbol->start));
	elf_symbols_deinit(&file->symbols);
	file->symbols.identities = identities;
	vec_foreach(symbol, &sampled.symbols) {
		const char *name = symtab_name(&sampled, symbol);

		symtab_add(&file->symbols.named, symbol->start, symbol->size, name, strlen(name),
			   symbol->standing);
	}
	if (file->tables.go)
		file->symbols.source = MAX(file->symbols.source, SYMBOLS_FULL);
	positions_keep_only(&file->positions, offsets);
	file_drop_unwind_tables(&file->tables);
}

static void destroy(struct dso *dso)
{
	struct file_dso *file = as_file(dso);

	positions_deinit(&file->positions);
	elf_symbols_deinit(&file->symbols);
	symtab_deinit(&file->variables);
	symtab_deinit(&file->listed);
	file_drop_unwind_tables(&file->tables);
	vec_free(&file->tables.layout.segments);
	string_vec_free(&file->tables.needed);
	zip_members_free(&file->members);
	free(file->debug_path);
	free(file->downloaded_path);
}

static const struct dso_ops file_ops = {
	CODE_USER,
	.use = file_use,
	.identify = file_identify,
	.find_symbols = file_find_symbols,
	.list_symbols = file_list_symbols,
	.tables = tables,
	.await_symbols = file_await_symbols,
	.is_complete = is_complete,
	.read_at_once = file_read_at_once,
	.begin_read = file_begin_read,
	.end_read = file_end_read,
	.name_at = name_at,
	.variable_at = variable_at,
	.locate = locate,
	.position_at = position_at,
	.is_loading = is_loading,
	.may_download = file_may_download,
	.provide = provide,
	.describe_names = file_describe_names,
	.advise = file_advise,
	.advise_on_lines = file_advise_on_lines,
	.describe_progress = file_describe_progress,
	.close_file = file_close,
	.release_lines = release_lines,
	.bytes = bytes,
	.retire = retire,
	.destroy = destroy,
};

struct dso *file_dso_create(struct dso_set *set, const char *path,
			    const struct file_identity *identity)
{
	struct file_dso *file = dso_set_add(set, &file_ops, sizeof *file, path);

	file->base.build_id = identity->build_id;
	file->base.known_user = -1;
	file->base.lines_are_costly = set->own_program && text_equal(path, set->own_program);
	file->access = (struct file_access){ set->provider, { file->base.path, *identity } };
	file->is_vdso = text_equal(path, VDSO_NAME);
	file->fd = -1;
	return &file->base;
}

const struct zip_member *file_dso_member_at(const struct dso *archive, uint64_t offset)
{
	return zip_member_at(&as_file(archive)->members, offset);
}

struct dso *file_dso_create_member(struct dso *archive, const struct zip_member *member)
{
	auto_free char *path = xasprintf("%s!/%s", archive->path, member->name);
	struct dso *dso = file_dso_create(archive->set, path, &(struct file_identity){ 0 });

	dso->parent = archive;
	as_file(dso)->access = as_file(archive)->access;
	as_file(dso)->access.member = *member;
	return dso;
}

bool file_dso_is_member(const struct dso *dso, const struct dso *archive,
			const struct zip_member *member)
{
	return dso->parent == archive && as_file(dso)->access.member.start == member->start;
}

/* /proc does not tell an inode's generation, so a missing one matches any. */
static bool has_identity(const struct file_identity *own, const struct file_identity *identity)
{
	return build_id_equal(&own->build_id, &identity->build_id) &&
	       own->device == identity->device && own->inode == identity->inode &&
	       (own->generation == identity->generation || !own->generation ||
		!identity->generation);
}

bool file_dso_stands_for(struct dso *dso, const char *path, const struct file_identity *identity,
			 const struct file_user *user)
{
	return dso->ops == &file_ops && text_equal(dso->path, path) &&
	       has_identity(&as_file(dso)->access.file.identity, identity) &&
	       !file_was_rewritten(as_file(dso), user);
}
