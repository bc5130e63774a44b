#include "dso/dso.h"

#include "base/text.h"
#include "dso/dso_file.h"
#include "dso/dso_source.h"

struct dso *dso_set_add(struct dso_set *set, enum dso_kind kind, const char *path)
{
	struct dso *dso = xmalloc(sizeof *dso);

	*dso = (struct dso){ .id = ++set->last_id,
			     .kind = kind,
			     .origin = set->origin,
			     .file.path = xstrdup(path),
			     .fd = -1 };
	dso->name = *path == '[' ? dso->file.path : text_base_name(dso->file.path);
	if (kind == DSO_UNKNOWN || kind == DSO_JIT)
		dso->state = DSO_LOADED;
	u64map_set_pointer(&set->by_id, dso->id, dso);
	return dso;
}

void dso_keep_places(struct dso *dso, const struct u64map *offsets)
{
	struct u64map kept = { 0 };

	u64map_foreach(slot, &dso->places) {
		if (slot->pointer == dso)
			continue;
		if (u64map_get(offsets, slot->key))
			u64map_set_pointer(&kept, slot->key, slot->pointer);
		else
			source_position_destroy(slot->pointer);
	}
	u64map_deinit(&dso->places);
	dso->places = kept;
	vec_free(&dso->places_wanted);
}

static void destroy(struct dso *dso)
{
	dso_keep_places(dso, &(struct u64map){ 0 });
	vec_foreach(file, &dso->sources)
		source_file_destroy(*file);
	vec_free(&dso->sources);
	dwarf_info_destroy(dso->dwarf);
	elf_symbols_deinit(&dso->symbols);
	symtab_deinit(&dso->variables);
	cfi_destroy(dso->cfi);
	go_table_destroy(dso->go);
	jit_destroy(dso->jit);
	vec_free(&dso->layout.segments);
	free(dso->debug_path);
	free(dso->downloaded_path);
	free(dso->file.path);
	free(dso);
}

bool dso_set_init(struct dso_set *set, const struct host *host,
		  const struct symbol_options *options, struct notices *notices, bool threaded)
{
	*set = (struct dso_set){ .host = host,
				 .options = options,
				 .notices = notices,
				 .jvm_attach = options->jvm_attach };
	set->unknown = dso_set_add(set, DSO_UNKNOWN, UNKNOWN_NAME);
	set->guest = dso_set_add(set, DSO_UNKNOWN, "[guest]");
	set->vdso = dso_set_add(set, DSO_VDSO, "[vdso]");
	set->foreign_vdso = dso_set_add(set, DSO_VDSO, "[vdso]");
	bool can_load = worker_init(&set->loader, threaded ? "heattop-loader" : NULL);

	return worker_init(&set->fetcher, threaded ? "heattop-fetcher" : NULL) && can_load;
}

void dso_set_deinit(struct dso_set *set)
{
	set->loader.stopping = true;
	worker_deinit(&set->fetcher); /* first, as a download that ends asks for a load */
	worker_deinit(&set->loader);
	dso_set_close_files(set);
	u64map_foreach(slot, &set->by_id)
		destroy(slot->pointer);
	u64map_deinit(&set->by_id);
	u64map_deinit(&set->by_identity);
	vec_free(&set->with_open_file);
	vec_free(&set->namespaces.members);
	vec_free(&set->downloads);
}

void dso_set_begin(struct dso_set *set, const struct origin *origin)
{
	set->origin = origin;
	u64map_deinit(&set->by_identity);
}

static uint64_t identity_key(const char *path, const struct file_identity *identity)
{
	uint64_t key = hash_mix(hash_string(path),
				hash_bytes(identity->build_id.bytes, identity->build_id.size));

	return hash_mix(hash_mix(key, identity->device), identity->inode);
}

/* The key is only a hash, and leaves out the generation, which /proc does not tell. */
static bool stands_for(const struct dso *dso, const char *path,
		       const struct file_identity *identity)
{
	const struct file_identity *own = &dso->file.identity;

	return text_equal(dso->file.path, path) &&
	       build_id_equal(&own->build_id, &identity->build_id) &&
	       own->device == identity->device && own->inode == identity->inode &&
	       (own->generation == identity->generation || !own->generation ||
		!identity->generation);
}

struct dso *dso_set_for_map(struct dso_set *set, const struct mapping *map,
			    const struct file_user *user)
{
	bool is_vdso = text_equal(map->path, "[vdso]");

	/* Ours is the 64-bit one, which a process with only 32 bits of address cannot have. */
	bool is_our_vdso = is_vdso && (map->start > UINT32_MAX || sizeof(void *) == 4);

	if (is_vdso && !set->origin)
		return is_our_vdso ? set->vdso : set->foreign_vdso;
	if (is_vdso && !is_our_vdso)
		return dso_set_for_name(set, "[vdso32]");
	size_t length = strlen(map->path);

	if (text_ends_with(map->path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);
	auto_free char *path = xstrndup(map->path, length);
	uint64_t key = identity_key(path, &map->identity);
	struct dso *dso = dso_set_find(set, (uint32_t)u64map_get(&set->by_identity, key));

	if (dso && stands_for(dso, path, &map->identity) && !dso_was_rewritten(set, dso, user))
		return dso;
	dso = dso_set_add(set, is_vdso ? DSO_VDSO : path[0] == '/' ? DSO_FILE : DSO_UNKNOWN, path);
	dso->file.identity = map->identity;
	dso->build_id = map->identity.build_id;
	u64map_set(&set->by_identity, key, dso->id);
	return dso;
}

struct dso *dso_set_for_name(struct dso_set *set, const char *name)
{
	return dso_set_for_map(set, &(struct mapping){ .path = name }, &(struct file_user){ 0 });
}

struct dso *dso_set_add_jit(struct dso_set *set, pid_t pid, const char *comm, enum runtime runtime)
{
	struct dso *dso = dso_set_add(set, DSO_JIT, "[jit]");

	dso->jit = xcopy(&(struct jit){ .pid = pid, .tid = pid, .runtime = runtime },
			 sizeof *dso->jit);
	snprintf(dso->jit->comm, sizeof dso->jit->comm, "%s", comm);
	return dso;
}

void dso_set_sweep(struct dso_set *set)
{
	struct u64map by_id = { 0 }, by_identity = { 0 };

	dso_set_close_files(set);
	u64map_foreach(slot, &set->by_id) {
		const struct dso *dso = slot->pointer;

		if (dso->kernel.image && (dso->marked || dso->jobs))
			dso->kernel.image->marked = true;
	}
	u64map_foreach(slot, &set->by_id) {
		struct dso *dso = slot->pointer;

		if (dso->marked || dso->jobs || dso->id <= set->foreign_vdso->id) {
			dso->marked = false;
			u64map_set_pointer(&by_id, dso->id, dso);
		} else {
			destroy(dso);
		}
	}
	u64map_foreach(slot, &set->by_identity) {
		const struct dso *dso = u64map_get_pointer(&by_id, slot->value);

		if (dso && !dso->retired_bytes)
			u64map_set(&by_identity, slot->key, slot->value);
	}
	u64map_deinit(&set->by_id);
	u64map_deinit(&set->by_identity);
	set->by_id = by_id;
	set->by_identity = by_identity;
}

bool dso_set_collect(struct dso_set *set)
{
	bool fetched = worker_collect(&set->fetcher), loaded = worker_collect(&set->loader);

	set->names_version += fetched || loaded;
	return fetched || loaded;
}

void dso_set_close_files(struct dso_set *set)
{
	vec_foreach(dso, &set->with_open_file)
		close_fd(&(*dso)->fd);
	set->with_open_file.count = 0;
}
