#include "debuginfo/debug_file.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "debuginfo/perf_cache.h"
#include "os/file.h"
#include "os/path_walk.h"
#include "os/safe_open.h"
#include "os/workers.h"

#include <zlib.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_CHECKSUMMED (4096 * MIB)

struct wanted {
	struct debug_search *search;
	struct build_id build_id;
	bool has_checksum; /* which decides when there is no build id */
	uint32_t checksum;
	string_vec paths;       /* to try in every root */
	string_vec debug_paths; /* to try below every debug directory */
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

/* Takes `fd`, and returns it if it is the file that is wanted. */
static int consider(struct wanted *wanted, int fd, const char *prefix, const char *path)
{
	auto_close int owned = fd;
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct debug_search *search = wanted->search;
	struct elf_section section;

	if (owned < 0) {
		log_debug("no debug file %s%s: %m", prefix, path);
		return -1;
	}
	bool is_elf = elf_file_open(&file, owned);
	struct build_id id = is_elf ? elf_file_build_id(&file) : (struct build_id){ 0 };
	bool matches = wanted->build_id.size ? build_id_equal(&id, &wanted->build_id)
					     : is_elf && wanted->has_checksum &&
						       has_checksum(owned, wanted->checksum);

	if (!matches && !search->refused)
		search->refused = xasprintf("%s%s", prefix, path);
	/* A stripped copy matches too. */
	if (!matches || !(elf_file_section_of_type(&file, SHT_SYMTAB, &section) ||
			  elf_file_section(&file, ".debug_str", &section) ||
			  elf_file_section(&file, ".debug_info", &section)))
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
	if (fd < 0 && symfs >= 0 && wanted->build_id.size)
		fd = consider(wanted, open_regular_in(symfs, search->path), search->options->symfs,
			      search->path);
	const int roots[] = { symfs, search->target_root, own_root };

	for (size_t i = 0; fd < 0 && i < COUNT_OF(roots); i++)
		fd = try_root(wanted, roots[i]);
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
	struct wanted wanted = { .search = search, .build_id = elf_file_build_id(file) };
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
		auto_free char *name = xasprintf("%s.debug", text_base_name(search->path));

		want_by_name(&wanted, name);
	}
	return try_everywhere(&wanted);
}

int debug_file_find_shared(struct debug_search *search, const struct elf_file *debug,
			   const char *path)
{
	struct wanted wanted = { .search = search };
	struct elf_section section;

	if (!elf_file_section(debug, ".gnu_debugaltlink", &section))
		return -1;
	struct cursor link = elf_section_bytes(&section);
	const char *name = cursor_string(&link), *below_dwz = strstr(name, "/.dwz/");
	auto_free char *directory = directory_of(path);

	if (!link.left || link.left > MAX_BUILD_ID)
		return -1;
	wanted.build_id.size = (uint8_t)link.left;
	cursor_copy(&link, wanted.build_id.bytes, wanted.build_id.size);
	want_by_build_id(&wanted);
	vec_push(&wanted.paths,
		 name[0] == '/' ? xstrdup(name) : xasprintf("%s/%s", directory, name));
	vec_push(&wanted.debug_paths,
		 below_dwz ? xstrdup(below_dwz) : xasprintf("/%s", text_base_name(name)));
	return try_everywhere(&wanted);
}

void debug_search_deinit(struct debug_search *search)
{
	close_fd(&search->target_root);
	free(search->found);
	free(search->refused);
}
