#include "query/value_table.h"

#include "query/describe.h"

static uint32_t intern_value(struct value_table *table, struct key_value value)
{
	uint64_t hash = key_value_hash(value);
	struct hash_probe probe = { .hash = (uint32_t)hash_mix(0, hash) };

	for (uint32_t id; (id = hash_index_next(&table->index, &probe));)
		if (key_value_equal(table->values.items[id - 1].value, value))
			return id;
	vec_push(&table->values, { value, hash });
	hash_index_add(&table->index, probe.hash, (uint32_t)table->values.count);
	return (uint32_t)table->values.count;
}

static struct key_value compute_value(struct namer *namer, const struct key_descriptor *descriptor,
				      struct sample_ids sample)
{
	struct facts facts = { .cpu = sample.cpu };

	if (descriptor->group & FACTS_OF_CODE)
		describe_function(namer, sample.function, &facts);
	else if (descriptor->group & FACTS_OF_CONTEXT)
		describe_context(namer, sample.context, descriptor->group, &facts);
	else if (descriptor->group == FACTS_OF_CAUSE)
		describe_cause(namer, sample.cause, &facts);
	return descriptor->value(&facts);
}

uint32_t value_table_id(struct value_table *table, enum sort_key key, struct sample_ids sample)
{
	const struct key_descriptor *descriptor = key_descriptor(key);
	size_t source = descriptor->group & FACTS_OF_CODE      ? sample.function
			: descriptor->group & FACTS_OF_CONTEXT ? sample.context
			: descriptor->group == FACTS_OF_CAUSE  ? sample.cause
							       : sample.cpu;

	vec_extend(&table->ids[key], source + 1);
	uint32_t *id = &table->ids[key].items[source];

	if (!*id)
		*id = intern_value(table, compute_value(table->namer, descriptor, sample));
	return *id;
}

void value_table_deinit(struct value_table *table)
{
	vec_free(&table->values);
	hash_index_deinit(&table->index);
	for (enum sort_key key = 0; key < KEY_COUNT; key++)
		vec_free(&table->ids[key]);
}
