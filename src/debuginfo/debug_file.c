#include "debuginfo/debug_file.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "debuginfo/perf_cache.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "os/safe_open.h"
#include "os/workers.h"

#include <errno.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_CHECKSUMMED (4096 * MIB)

struct wanted {
	struct debug_search *search;
	/* Returns an errno: ESTALE if the file is from another build. `file` is open. */
	int (*check)(const struct wanted *wanted, const struct elf_file *file);
	struct split_reader split_reader;
	struct build_id build_id;
	bool has_checksum; /* which decides when there is no build id */
	uint32_t checksum;
	const struct skeleton *elsewhere; /* if its paths lead to where that was compiled */
	string_vec paths;                 /* to try in every root */
	string_vec debug_paths;           /* to try below every debug directory */
};

static bool has_checksum(int fd, uint32_t expected)
{
	uint8_t block[32 * KIB];
	uLong sum = crc32(0, NULL, 0);
	uint64_t at = 0;

	if (lseek(fd, 0, SEEK_END) > (off_t)MAX_CHECKSUMMED)
		return false;
	for (size_t size; (size = file_read_at(fd, block, sizeof block, at)); at += size)
		sum = crc32(sum, block, (uInt)size);
	return sum == expected;
}

static int check_debug_file(const struct wanted *wanted, const struct elf_file *file)
{
	struct build_id id = elf_file_build_id(file);
	struct elf_section section;

	if (wanted->build_id.size
		    ? !build_id_equal(&id, &wanted->build_id)
		    : !wanted->has_checksum || !has_checksum(file->fd, wanted->checksum))
		return ESTALE;
	/* A stripped copy matches too. */
	return elf_file_section_of_type(file, SHT_SYMTAB, &section) ||
			       elf_file_section(file, ".debug_info", &section)
		       ? 0
		       : ENODATA;
}

static int check_shared_file(const struct wanted *wanted, const struct elf_file *file)
{
	struct build_id id = shared_file_id(file);

	return build_id_equal(&id, &wanted->build_id) ? 0 : ESTALE;
}

static int check_split_file(const struct wanted *wanted, const struct elf_file *file)
{
	return wanted->split_reader.read(wanted->split_reader.context, file);
}

/* Takes `fd`, and returns it if it is the file that is wanted. */
static int consider(struct wanted *wanted, int fd, const char *prefix, const char *path)
{
	auto_close int owned = fd;
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct debug_search *search = wanted->search;

	if (owned < 0) {
		log_debug("no debug file %s%s: %m", prefix, path);
		return -1;
	}
	int problem = elf_file_open(&file, owned) ? wanted->check(wanted, &file) : ESTALE;

	if (problem == ESTALE && !search->refused)
		search->refused = xasprintf("%s%s", prefix, path);
	if (problem)
		return -1;
	free(search->found);
	search->found = xasprintf("%s%s", prefix, path);
	return take_fd(&owned);
}

/* A link in a directory that the user named may lead anywhere; one in a root stays inside. */
static int try_paths(struct wanted *wanted, int root, const char *directory,
		     const string_vec *paths)
{
	vec_foreach(path, paths) {
		auto_free char *whole = xasprintf("%s%s", directory, *path);
		int fd = consider(wanted,
				  root >= 0 ? open_regular_in(root, whole) : open_regular(whole),
				  "", whole);

		if (fd >= 0)
			return fd;
	}
	return -1;
}

static int try_root(struct wanted *wanted, int root)
{
	int fd = root >= 0 ? try_paths(wanted, root, SYSTEM_DEBUG_DIRECTORY, &wanted->debug_paths)
			   : -1;

	return fd < 0 && root >= 0 ? try_paths(wanted, root, "", &wanted->paths) : fd;
}

static int try_everywhere(struct wanted *wanted)
{
	const struct debug_search *search = wanted->search;
	auto_close int symfs = search->options->symfs ? open_root(search->options->symfs) : -1;
	auto_close int own_root = open_root("/");
	int fd = -1;

	vec_foreach(directory, &search->options->debug_directories) {
		if (fd < 0 &&
		    job_enter(resource_of(RESOURCE_PATH, hash_string(*directory)), *directory) == 0)
			fd = try_paths(wanted, -1, *directory, &wanted->debug_paths);
		job_leave();
	}
	if (fd < 0 && symfs >= 0 && wanted->check == check_debug_file && wanted->build_id.size &&
	    !search->member)
		fd = consider(wanted, open_regular_in(symfs, search->path), search->options->symfs,
			      search->path);
	const int roots[] = { symfs, search->target_root, own_root };

	if (wanted->elsewhere)
		job_enter(resource_of(RESOURCE_PATH, wanted->elsewhere->id),
			  wanted->elsewhere->name);
	for (size_t i = 0; fd < 0 && i < COUNT_OF(roots); i++)
		fd = try_root(wanted, roots[i]);
	job_leave();
	string_vec_free(&wanted->paths);
	string_vec_free(&wanted->debug_paths);
	return fd;
}

static void want_by_build_id(struct wanted *wanted)
{
	if (wanted->build_id.size)
		vec_push(&wanted->debug_paths, build_id_path("", &wanted->build_id, ".debug"));
}

static char *directory_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return xstrndup(path, slash ? (size_t)(slash - path) : 0);
}

static const char *own_name(const struct debug_search *search)
{
	return text_base_name(search->member ? search->member : search->path);
}

static void want_by_name(struct wanted *wanted, const char *name)
{
	const char *path = wanted->search->path;
	auto_free char *directory = directory_of(path);

	if (!text_equal(name, text_base_name(path)))
		vec_push(&wanted->paths, xasprintf("%s/%s", directory, name));
	vec_push(&wanted->paths, xasprintf("%s/.debug/%s", directory, name));
	vec_push(&wanted->debug_paths, xasprintf("%s/%s", directory, name));
	vec_push(&wanted->debug_paths, xasprintf("/%s", name));
}

int debug_file_find(struct debug_search *search, const struct elf_file *file)
{
	struct wanted wanted = { search, check_debug_file, .build_id = elf_file_build_id(file) };
	struct elf_section section;

	if (search->downloaded)
		return consider(&wanted, open_regular(search->downloaded), "", search->downloaded);
	char *cached = search->in_perf_cache ? perf_cache_path(&wanted.build_id, "/debug") : NULL;

	if (cached)
		vec_push(&wanted.paths, cached);
	want_by_build_id(&wanted);
	if (elf_file_section(file, ".gnu_debuglink", &section)) {
		struct cursor link = elf_section_bytes(&section);
		const char *name = cursor_string(&link);

		cursor_take(&link, 3 - strlen(name) % 4);
		wanted.checksum = cursor_u32(&link);
		wanted.has_checksum = !link.failed;
		want_by_name(&wanted, text_base_name(name));
	} else if (wanted.build_id.size) {
		auto_free char *name = xasprintf("%s.debug", own_name(search));

		want_by_name(&wanted, name);
	}
	return try_everywhere(&wanted);
}

int debug_file_find_shared(struct debug_search *search, const struct shared_link *link,
			   const char *path, const char *downloaded)
{
	struct wanted wanted = { search, check_shared_file, .build_id = link->id };
	const char *name = link->name, *below_dwz = strstr(name, "/.dwz/");
	auto_free char *directory = directory_of(path);

	if (!link->id.size)
		return -1;
	if (downloaded)
		return consider(&wanted, open_regular(downloaded), "", downloaded);
	want_by_build_id(&wanted);
	vec_push(&wanted.paths,
		 name[0] == '/' ? xstrdup(name) : xasprintf("%s/%s", directory, name));
	vec_push(&wanted.debug_paths,
		 below_dwz ? xstrdup(below_dwz) : xasprintf("/%s", text_base_name(name)));
	return try_everywhere(&wanted);
}

static bool read_first(struct wanted *wanted)
{
	auto_close int fd = try_everywhere(wanted);

	return fd >= 0;
}

/* As libfoo.so.dwp, and as libfoo.dwp. */
static void want_package(struct wanted *wanted, const struct build_id *id)
{
	const char *name = own_name(wanted->search);
	auto_free char *whole = xasprintf("%s.dwp", name);
	auto_free char *stem = xasprintf("%.*s.dwp", (int)strcspn(name, "."), name);

	if (id->size)
		vec_push(&wanted->debug_paths, build_id_path("", id, ".dwp"));
	want_by_name(wanted, whole);
	if (!text_equal(stem, whole))
		want_by_name(wanted, stem);
}

static void want_dwo_file(struct wanted *wanted, const struct skeleton *skeleton)
{
	const char *name = skeleton->name, *path = wanted->search->path;
	char *built_at =
		*name == '/'
			? xstrdup(name)
			: xasprintf("%s/%s", skeleton->directory ? skeleton->directory : "", name);

	vec_push(&wanted->paths, built_at);
	vec_push(&wanted->debug_paths, xasprintf("/%s", built_at));
	vec_push(&wanted->debug_paths, xasprintf("/%s", name));
	/* The tree that it was built in may have moved, with the program somewhere inside. */
	for (size_t length = strlen(path); *name != '/' && length--;)
		if (path[length] == '/')
			vec_push(&wanted->paths, xasprintf("%.*s/%s", (int)length, path, name));
	want_by_name(wanted, text_base_name(name));
}

bool debug_file_read_split(struct debug_search *search, const struct build_id *id,
			   const struct skeleton *skeleton, struct split_reader reader)
{
	struct wanted wanted = { search, check_split_file, reader };

	want_package(&wanted, id);
	if (read_first(&wanted))
		return true;
	want_dwo_file(&wanted, skeleton);
	wanted.elsewhere = skeleton;
	return read_first(&wanted);
}

void debug_search_deinit(struct debug_search *search)
{
	close_fd(&search->target_root);
	free(search->found);
	free(search->refused);
}
