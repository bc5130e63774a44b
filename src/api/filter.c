#include "api/filter.h"

#include "base/hash.h"
#include "base/text.h"

#include <assert.h>

/* Returns the index of the key's term, or the number of terms. */
static size_t find_term(const struct filter *filter, enum sort_key key)
{
	size_t at = 0;

	while (at < filter->term_count && filter->terms[at].key != key)
		at++;
	return at;
}

static bool has_list(const struct filter *filter, enum sort_key key)
{
	return filter->allowed[key] && filter->allowed[key]->count;
}

void filter_require(struct filter *filter, enum sort_key key, struct key_value value)
{
	size_t at = find_term(filter, key);

	assert(at < KEY_COUNT);
	filter->terms[at] = (struct filter_term){ key, value };
	if (at == filter->term_count)
		filter->term_count++;
}

bool filter_restricts(const struct filter *filter, enum sort_key key)
{
	return find_term(filter, key) < filter->term_count || has_list(filter, key);
}

bool filter_searches_code(const struct filter *filter)
{
	return (filter->text && filter->text_in_code) || has_list(filter, KEY_SYMBOL);
}

bool filter_tests_code(const struct filter *filter)
{
	return filter_searches_code(filter) || filter_groups(filter) & FACTS_OF_CODE;
}

bool filter_may_name_inlined(const struct filter *filter)
{
	size_t at = find_term(filter, KEY_SYMBOL);

	/* The number in the value of a real native function is 0. */
	return filter_searches_code(filter) ||
	       (at < filter->term_count && filter->terms[at].value.number);
}

unsigned filter_groups(const struct filter *filter)
{
	unsigned groups = 0;

	for (enum sort_key key = 0; key < KEY_COUNT; key++)
		if (filter_restricts(filter, key))
			groups |= key_descriptor(key)->group;
	return groups;
}

static bool admits_value(const struct filter *filter, enum sort_key key, const struct facts *facts)
{
	struct key_value value = key_descriptor(key)->value(facts);
	size_t at = find_term(filter, key);

	if (at < filter->term_count && !key_value_equal(value, filter->terms[at].value))
		return false;
	if (!has_list(filter, key))
		return true;
	assert(value.text);
	vec_foreach(text, filter->allowed[key])
		if (key == KEY_SYMBOL ? facts_have_symbol(facts, *text)
				      : text_equal(*text, value.text))
			return true;
	return false;
}

bool filter_admits(const struct filter *filter, unsigned groups, const struct facts *facts,
		   enum measure measure)
{
	for (enum sort_key key = 0; key < KEY_COUNT; key++) {
		const struct key_descriptor *descriptor = key_descriptor(key);

		if (!(descriptor->group & groups) || !filter_restricts(filter, key) ||
		    (descriptor->flags & KEY_FILTERS_ONLY_WAITS && measure != MEASURE_WAITS))
			continue;
		if (!admits_value(filter, key, facts))
			return false;
	}
	return true;
}

struct sort_keys filter_searched_keys(const struct filter *filter, const struct sort_keys *shown)
{
	struct sort_keys searched = { 0 };

	for (enum sort_key key = 0; filter->text && key < KEY_COUNT; key++)
		if ((sort_key_is_of_code(key) ? filter->text_in_code : filter->text_in_tasks) &&
		    (key_descriptor(key)->flags & KEY_ALWAYS_SEARCHED ||
		     sort_keys_have(shown, key)))
			sort_keys_add(&searched, key);
	return searched;
}

static bool has_text(const struct key_descriptor *descriptor, const struct facts *facts,
		     const char *text)
{
	auto_buffer struct buffer label = { 0 };
	struct key_value value = descriptor->value(facts);

	if (!value.text)
		descriptor->label(&label, facts);
	if (descriptor == key_descriptor(KEY_SYMBOL) && facts->other_symbols &&
	    text_matches(facts->other_symbols, text))
		return true;
	return text_matches(value.text ? value.text : buffer_text(&label), text);
}

bool filter_finds_text(const struct filter *filter, const struct sort_keys *searched,
		       unsigned groups, const struct facts *facts)
{
	for (size_t i = 0; i < searched->count; i++) {
		const struct key_descriptor *descriptor = key_descriptor(searched->keys[i]);

		if (descriptor->group & groups && has_text(descriptor, facts, filter->text))
			return true;
	}
	return false;
}

uint64_t filter_hash(const struct filter *filter)
{
	const bool flags[] = { filter->text != NULL, filter->text_in_code,   filter->text_in_tasks,
			       filter->kernel_only,  filter->hide_kernel,    filter->hide_user,
			       filter->show_idle,    filter->hide_idle_waits };
	uint64_t hash = hash_mix(hash_bytes(flags, sizeof flags),
				 filter->text ? hash_string(filter->text) : 0);

	for (size_t i = 0; i < filter->term_count; i++)
		hash = hash_mix(hash_mix(hash, filter->terms[i].key + 1),
				key_value_hash(filter->terms[i].value));
	for (enum sort_key key = 0; key < KEY_COUNT; key++)
		if (has_list(filter, key))
			vec_foreach(text, filter->allowed[key])
				hash = hash_mix(hash_mix(hash, KEY_COUNT + key + 1),
						hash_string(*text));
	return hash;
}
