#include "dso/dso_lookup.h"

#include "base/text.h"
#include "dso/file/file_dso.h"
#include "dso/kind.h"

static uint64_t identity_key(const char *path, const struct file_identity *identity)
{
	uint64_t key = hash_mix(hash_string(path),
				hash_bytes(identity->build_id.bytes, identity->build_id.size));

	return hash_mix(hash_mix(key, identity->device), identity->inode);
}

struct dso *dso_for_name(struct dso_set *set, const char *name)
{
	uint64_t key = hash_string(name);
	struct dso *dso = dso_set_find(set, u64map_get(&set->by_identity, key));

	if (dso && text_equal(dso_path(dso), name))
		return dso;
	dso = dso_set_add_name(set, name);
	u64map_set(&set->by_identity, key, dso_id(dso));
	return dso;
}

static struct dso *dso_for_file(struct dso_set *set, const char *path,
				const struct file_identity *identity, const struct file_user *user)
{
	uint64_t key = identity_key(path, identity);
	struct dso *dso = dso_set_find(set, u64map_get(&set->by_identity, key));

	if (dso && file_dso_stands_for(dso, path, identity, user))
		return dso;
	dso = file_dso_create(set, path, identity);
	u64map_set(&set->by_identity, key, dso_id(dso));
	return dso;
}

static struct dso *dso_for_vdso(struct dso_set *set, const struct mapping *map,
				const struct file_user *user)
{
	/* Ours is the 64-bit one, which a process with only 32 bits of address cannot have. */
	bool is_ours = map->start > UINT32_MAX || sizeof(void *) == 4;
	struct file_identity identity = { .inode = is_ours ? OWN_VDSO : FOREIGN_VDSO,
					  .build_id = map->identity.build_id };

	if (!is_ours && !provider_is_live(set->provider))
		return dso_for_name(set, "[vdso32]");
	return dso_for_file(set, VDSO_NAME, &identity, user);
}

/*
 * A JIT that maps its code twice keeps it in a memfd. One that can be opened shows by its contents
 * whether it is a program instead, but a recording's cannot, and .NET's goes with its process.
 */
static bool is_double_mapping(const struct dso_set *set, const char *path,
			      const struct file_identity *identity)
{
	return text_equal(path, "/memfd:doublemapper") ||
	       (text_after(path, "/memfd:") && !provider_is_live(set->provider) &&
		!identity->build_id.size);
}

static struct dso *dso_for_plain_memory(struct dso_set *set, const char *path)
{
	struct dso *dso = dso_for_name(set, path);

	dso->is_plain_memory = true;
	return dso;
}

struct dso *dso_for_map(struct dso_set *set, const struct mapping *map,
			const struct file_user *user)
{
	size_t length = strlen(map->path);

	if (text_equal(map->path, VDSO_NAME))
		return dso_for_vdso(set, map, user);
	if (text_ends_with(map->path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);
	auto_free char *path = xstrndup(map->path, length);

	if (is_double_mapping(set, path, &map->identity))
		return dso_for_plain_memory(set, path);
	return *path == '/' ? dso_for_file(set, path, &map->identity, user)
			    : dso_for_name(set, path);
}

bool dso_is_archive(const struct dso *dso)
{
	return dso->is_archive;
}

struct archive_member dso_for_member(struct dso *archive, uint64_t offset)
{
	const struct zip_member *member = file_dso_member_at(archive, offset);
	struct dso_set *set = archive->set;

	if (!member)
		return (struct archive_member){ 0 };
	uint64_t key = hash_mix(hash_mix(hash_string(member->name), member->start), archive->id);
	struct dso *dso = dso_set_find(set, u64map_get(&set->by_identity, key));

	if (!dso || !file_dso_is_member(dso, archive, member)) {
		dso = file_dso_create_member(archive, member);
		u64map_set(&set->by_identity, key, dso_id(dso));
	}
	uint64_t last_byte = member->start + member->size - 1;

	return (struct archive_member){ dso, member->start, (last_byte | (ZIP_PAGE - 1)) + 1 };
}
