#include "base/strpool.h"

enum {
	STRING_OVERHEAD = 40 /* its pointer, its slots and malloc's header */
};

uint32_t strpool_intern(struct strpool *pool, const char *text)
{
	struct hash_probe probe = { .hash = (uint32_t)hash_string(text) };
	uint32_t id;

	if (!*text)
		return 0;
	while ((id = hash_index_next(&pool->index, &probe)))
		if (strcmp(pool->strings.items[id], text) == 0)
			return id;
	id = pool->spare_ids.count ? pool->spare_ids.items[--pool->spare_ids.count]
				   : (uint32_t)strpool_limit(pool);
	vec_extend(&pool->strings, (size_t)id + 1);
	pool->strings.items[id] = xstrdup(text);
	pool->bytes += strlen(text) + STRING_OVERHEAD;
	hash_index_add(&pool->index, probe.hash, id);
	return id;
}

void strpool_retain(struct strpool *pool, const uint8_t *keep)
{
	hash_index_retain(&pool->index, keep);
	for (uint32_t id = 1; id < pool->strings.count; id++) {
		char **string = &pool->strings.items[id];

		if (keep[id] || !*string)
			continue;
		pool->bytes -= strlen(*string) + STRING_OVERHEAD;
		free(*string);
		*string = NULL;
		vec_push(&pool->spare_ids, id);
	}
}

void strpool_deinit(struct strpool *pool)
{
	string_vec_free(&pool->strings);
	vec_free(&pool->spare_ids);
	hash_index_deinit(&pool->index);
	pool->bytes = 0;
}
