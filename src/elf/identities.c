/*
 * Symbols are grouped three times over. *Namesakes* have one name as it is usually shown. Among
 * them, a *family* has one signature too. Within a family, the symbols of each function point to
 * one of them, its *leader*, which gets whatever tells that function from the others.
 */
#include "elf/identities.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/ranges.h"
#include "base/text.h"
#include "base/u64map.h"
#include "elf/demangle.h"
#include "elf/symbol_name.h"

struct entry {
	const struct raw_symbol *raw;
	const char *name, *unit;
	struct symbol_name parsed;
	struct entry *chosen; /* the one that the table has kept for its address */
	struct entry *leader;
	struct entry *namesake; /* the one before it, or NULL */
	bool has_later_namesake;
	bool is_shown;  /* it is no mere alias of the chosen one */
	bool is_folded; /* another is shown for its address */
	/* Of a leader: */
	bool counts; /* its function is shown under this name */
	bool keeps_suffix, needs_unit, is_overloaded;
	uint32_t number;
};

struct member {
	uint64_t key; /* what the members are sorted by */
	struct entry *entry;
};

typedef VEC(struct member) member_vec;

/* Neighbours in a member_vec. */
struct group {
	struct member *items;
	size_t count;
};

/* Takes from the front of `rest` the members that have one key. */
static bool next_group(struct group *rest, struct group *group)
{
	*group = (struct group){ rest->items };
	while (group->count < rest->count && rest->items[group->count].key == rest->items->key)
		group->count++;
	if (group->count)
		*rest = (struct group){ rest->items + group->count, rest->count - group->count };
	return group->count;
}

static int compare_members(const void *a, const void *b)
{
	const struct member *x = a, *y = b;
	int order = COMPARE(x->key, y->key);

	if (!order)
		order = strcmp(x->entry->name, y->entry->name);
	if (!order)
		order = COMPARE(x->entry->raw->symbol.start, y->entry->raw->symbol.start);
	return order ? order : COMPARE(x->entry, y->entry);
}

static void sort_group(struct group group)
{
	if (group.count > 1)
		qsort(group.items, group.count, sizeof *group.items, compare_members);
}

/* Aliases and folded functions */

/*
 * Nothing records a folding. C++ and Rust have no aliases to speak of, and in C they are mostly
 * weak or have underscores before them. The compiler folds only the statics of one file.
 */
static bool is_alias(const struct entry *entry, bool linker_can_fold)
{
	const struct raw_symbol *own = entry->raw, *chosen = entry->chosen->raw;
	const char *name = entry->name, *other = entry->chosen->name;

	if (own->symbol.standing == STANDING_OBSOLETE || !own->symbol.size ||
	    own->symbol.size != chosen->symbol.size)
		return true;
	if (symbol_is_mangled(name) && symbol_is_mangled(other))
		return false;
	if (symbol_is_mangled(name) || symbol_is_mangled(other))
		return !linker_can_fold;
	if (own->is_weak || chosen->is_weak || strspn(name, "_") != strspn(other, "_"))
		return true;
	return !linker_can_fold && (*name == '_' || !own->unit || own->unit != chosen->unit);
}

/* Leaves `chosen` NULL for a symbol that the table has dropped. */
static void find_aliases(struct entry *entries, const struct symtab *table,
			 const struct raw_symbols *raw)
{
	auto_free uint32_t *chosen =
		xcalloc(table->symbols.count + 1, sizeof *chosen);        /* plus one */
	auto_free size_t *place = xcalloc(raw->all.count, sizeof *place); /* 0 if it has none */

	for (size_t i = 0; i < raw->all.count; i++) {
		const struct symbol *own = &raw->all.items[i].symbol;
		size_t at = ranges_up_to(&table->symbols, own->start);

		place[i] = at && table->symbols.items[at - 1].start == own->start ? at : 0;
		if (place[i] && table->symbols.items[at - 1].name == own->name)
			chosen[at] = (uint32_t)i + 1;
	}
	for (size_t i = 0; i < raw->all.count; i++) {
		struct entry *entry = &entries[i];

		entry->chosen = chosen[place[i]] ? &entries[chosen[place[i]] - 1] : NULL;
		entry->is_shown = entry->chosen == entry;
		if (entry->chosen && !entry->is_shown && !is_alias(entry, raw->linker_can_fold))
			entry->is_shown = entry->is_folded = entry->chosen->is_folded = true;
	}
}

/* The parts of a function */

/* Of those that are most like a whole function, the first. */
static struct entry *most_whole(struct group group)
{
	struct entry *best = group.items->entry;

	for (size_t i = 1; i < group.count; i++)
		if (group.items[i].entry->parsed.part < best->parsed.part)
			best = group.items[i].entry;
	return best;
}

/* Fragments whose function is unknown stay apart. */
static void follow(struct group group, struct entry *leader)
{
	for (size_t i = 0; leader->parsed.part != PART_FRAGMENT && i < group.count; i++)
		group.items[i].entry->leader = leader;
}

/* Whether the symbols are of several files, though they seem to be of one. They are sorted. */
static bool repeats_a_name(struct group unit)
{
	for (size_t i = 1; i < unit.count; i++) {
		const struct entry *a = unit.items[i - 1].entry, *b = unit.items[i].entry;

		if (!(a->raw->is_global && b->raw->is_global) && text_equal(a->name, b->name))
			return true;
	}
	return false;
}

/* Sorts a family by the file that each member is local to, or else by its tag. */
static void sort_by_unit(struct group family)
{
	for (size_t i = 0; i < family.count; i++) {
		const struct entry *entry = family.items[i].entry;

		family.items[i].key = entry->parsed.tag ? entry->parsed.tag : entry->raw->unit;
	}
	sort_group(family);
}

/*
 * A part belongs to the function in its own file, or else to the global one. Failing that, a clone
 * is all that is left of a static function, and a fragment belongs to the only function there is.
 */
static void choose_leaders(struct group family)
{
	struct entry *global = NULL, *only = NULL;
	size_t functions = 0;

	if (family.count == 1 || !symbol_may_be_static(family.items->entry->name)) {
		follow(family, most_whole(family));
		return;
	}
	sort_by_unit(family);
	for (struct group rest = family, unit; next_group(&rest, &unit);) {
		struct entry *own = most_whole(unit);

		if (repeats_a_name(unit)) {
			functions += unit.count;
		} else if (own->parsed.part == PART_WHOLE) {
			follow(unit, only = own);
			functions++;
			global = unit.items->key ? global : own;
		} else if (global && !own->parsed.tag) {
			follow(unit, global);
		} else {
			follow(unit, own);
			functions += own->parsed.part != PART_FRAGMENT;
			only = own->parsed.part != PART_FRAGMENT ? own : only;
		}
	}
	for (size_t i = 0; functions == 1 && only && i < family.count; i++)
		family.items[i].entry->leader = only;
}

/* Namesakes */

/* Numbers the functions whose files have one name, or are unknown. */
static void tell_statics_apart(member_vec *leaders)
{
	struct group all = { leaders->items, leaders->count };

	sort_group(all);
	for (struct group rest = all, unit; next_group(&rest, &unit);) {
		for (size_t i = 0; i < unit.count; i++) {
			struct entry *leader = unit.items[i].entry;

			leader->needs_unit = *leader->unit;
			leader->number = unit.count > 1 || !*leader->unit ? (uint32_t)i + 1 : 0;
		}
	}
}

/* Returns whether any of its functions is shown. */
static bool examine_family(struct group family)
{
	member_vec statics = { 0 };
	size_t functions = 0;

	choose_leaders(family);
	for (size_t i = 0; i < family.count; i++) {
		const struct entry *entry = family.items[i].entry;
		struct entry *leader = entry->leader;

		if (leader->counts || !entry->is_shown ||
		    (entry != leader && entry->parsed.part != PART_WHOLE))
			continue;
		leader->counts = true;
		leader->keeps_suffix = leader->parsed.part == PART_FRAGMENT;
		functions += !leader->keeps_suffix;
		if (!leader->keeps_suffix && (!leader->raw->is_global || leader->parsed.tag))
			vec_push(&statics, { hash_string(leader->unit), leader });
	}
	if (functions > 1)
		tell_statics_apart(&statics);
	vec_free(&statics);
	return functions;
}

typedef void demangling(struct buffer *out, const char *name);

static uint64_t hash_spelling(const struct entry *entry, demangling *spell, struct buffer *scratch)
{
	auto_free char *stem = xstrndup(entry->name, entry->parsed.stem);

	buffer_truncate(scratch, 0);
	spell(scratch, stem);
	return hash_bytes(scratch->bytes, scratch->length);
}

static uint64_t hash_name(const struct entry *entry, struct buffer *scratch)
{
	uint64_t hash = symbol_hash_simple_name(entry->name, entry->parsed.stem);

	return hash_mix(hash_string(entry->parsed.tail),
			hash ? hash : hash_spelling(entry, demangle, scratch));
}

/* Most groups are one function and its parts, which need not be demangled again. */
static bool have_one_stem(struct group group)
{
	const struct entry *first = group.items->entry;

	for (size_t i = 1; i < group.count; i++) {
		const struct entry *entry = group.items[i].entry;

		if (entry->parsed.stem != first->parsed.stem ||
		    memcmp(entry->name, first->name, first->parsed.stem) != 0)
			return false;
	}
	return true;
}

static void examine_namesakes(struct group namesakes, struct buffer *scratch)
{
	bool may_differ = !have_one_stem(namesakes);
	size_t families = 0;

	for (size_t i = 0; may_differ && i < namesakes.count; i++)
		namesakes.items[i].key =
			hash_spelling(namesakes.items[i].entry, demangle_fully, scratch);
	sort_group(namesakes);
	for (struct group rest = namesakes, family; next_group(&rest, &family);)
		families += examine_family(family);
	for (size_t i = 0; i < namesakes.count; i++)
		namesakes.items[i].entry->is_overloaded = families > 1;
}

static void examine_all(struct entry *entries, size_t count)
{
	auto_buffer struct buffer scratch = { 0 };
	struct u64map latest = { 0 }; /* a name's hash → its last entry */
	member_vec namesakes = { 0 };

	for (struct entry *entry = entries; entry < entries + count; entry++) {
		if (!entry->chosen || !*entry->name)
			continue;
		uint64_t hash = hash_name(entry, &scratch);

		entry->namesake = u64map_get_pointer(&latest, hash);
		if (entry->namesake)
			entry->namesake->has_later_namesake = true;
		u64map_set_pointer(&latest, hash, entry);
	}
	for (struct entry *last = entries; last < entries + count; last++) {
		if (last->has_later_namesake)
			continue;
		namesakes.count = 0;
		for (struct entry *entry = last; entry; entry = entry->namesake)
			vec_push(&namesakes, { 0, entry });
		examine_namesakes((struct group){ namesakes.items, namesakes.count }, &scratch);
	}
	vec_free(&namesakes);
	u64map_deinit(&latest);
}

/* The result */

static const char *copy_string(struct identities *identities, const char *text)
{
	return text ? arena_string(&identities->strings, text) : NULL;
}

void identities_append(struct identities *identities, struct identity_list list)
{
	for (size_t i = 0; i < list.count; i++) {
		struct function_identity copy = list.items[i];

		copy.name = copy_string(identities, copy.name);
		copy.unit = copy_string(identities, copy.unit);
		vec_push(&identities->all, copy);
	}
}

/* The part of a function that is shown under an alias takes that alias too. */
static const struct entry *function_of(const struct entry *entry)
{
	return entry->leader->counts ? entry->leader : entry->leader->chosen->leader;
}

static bool needs_identity(const struct entry *entry)
{
	const struct entry *function = function_of(entry);

	return entry->is_folded || entry->name + entry->parsed.stem != entry->parsed.tail ||
	       function->needs_unit || function->number || function->is_overloaded;
}

static void add_identity(struct identities *identities, const struct entry *entry)
{
	const struct entry *function = function_of(entry);
	auto_free char *name = function->keeps_suffix
				       ? xstrdup(function->name)
				       : xasprintf("%.*s%s", (int)function->parsed.stem,
						   function->name, function->parsed.tail);
	struct function_identity identity = {
		.start = entry->raw->symbol.start,
		.name = text_equal(name, entry->chosen->name) ? NULL : name,
		.unit = function->needs_unit ? function->unit : NULL,
		.number = function->number,
		.is_overloaded = function->is_overloaded,
		.is_outlined = entry->parsed.is_outlined,
	};

	identities_append(identities, (struct identity_list){ &identity, 1 });
}

static void add_identities(struct identities *identities, struct entry *entries, size_t count)
{
	auto_free uint64_t *listed_at = xcalloc(count, sizeof *listed_at); /* by leader, plus one */
	member_vec all = { 0 };

	for (struct entry *entry = entries; entry < entries + count; entry++)
		if (entry->is_shown && needs_identity(entry))
			vec_push(&all, { entry->raw->symbol.start, entry });
	vec_sort(&all, compare_members);
	vec_foreach(member, &all) {
		uint64_t *latest = &listed_at[function_of(member->entry) - entries];

		if (*latest != member->key + 1)
			add_identity(identities, member->entry);
		*latest = member->key + 1;
	}
	vec_free(&all);
	vec_shrink(&identities->all);
}

/* Go and Zig write package.function, so main.cold is no part of C's main. */
static bool has_dotted_names(const struct symtab *table, const struct raw_symbols *raw)
{
	vec_foreach(own, &raw->all) {
		const char *name = symtab_name(table, &own->symbol);

		if (text_equal(name, "main.main") || text_equal(name, "runtime.main"))
			return true;
	}
	return false;
}

static bool is_c_or_mangled(const char *name, const char *unit)
{
	const char *extension = strrchr(unit, '.');

	return symbol_is_mangled(name) || (extension && extension[1] == 'c');
}

void identities_find(struct identities *identities, const struct symtab *table,
		     const struct raw_symbols *raw)
{
	if (!raw->all.count)
		return;
	auto_free struct entry *entries = xcalloc(raw->all.count, sizeof *entries);
	bool is_dotted = has_dotted_names(table, raw);

	for (size_t i = 0; i < raw->all.count; i++) {
		const struct raw_symbol *own = &raw->all.items[i];
		const char *name = symtab_name(table, &own->symbol);
		const char *unit = buffer_text(&raw->units) + own->unit;
		struct symbol_name parsed = is_dotted && !is_c_or_mangled(name, unit)
						    ? symbol_name_whole(name)
						    : symbol_name_parse(name);

		entries[i] = (struct entry){ own, name, unit, parsed, .leader = &entries[i] };
	}
	find_aliases(entries, table, raw);
	examine_all(entries, raw->all.count);
	add_identities(identities, entries, raw->all.count);
}

/*
 * Most symbols have neither a suffix nor a namesake, and so no identity. Leaving them out first
 * saves megabytes. A few stay in by a collision of hashes, which does no harm.
 */
static void list_candidates(struct raw_symbols *raw, const struct symtab *table)
{
	size_t count = table->symbols.count, slots = round_up_to_power_of_two(8 * count + 1);
	auto_free uint8_t *sightings = xcalloc(slots, sizeof *sightings);
	auto_free uint32_t *slot_of = xcalloc(count + 1, sizeof *slot_of);
	auto_buffer struct buffer scratch = { 0 };

	for (size_t i = 0; i < count; i++) {
		const char *name = symtab_name(table, &table->symbols.items[i]);
		struct entry entry = { .name = name, .parsed = symbol_name_parse(name) };
		bool has_suffix = name + entry.parsed.stem != entry.parsed.tail;

		slot_of[i] = (uint32_t)(hash_name(&entry, &scratch) & (slots - 1));
		sightings[slot_of[i]] = has_suffix || sightings[slot_of[i]] ? 2 : 1;
	}
	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = &table->symbols.items[i];

		if (sightings[slot_of[i]] > 1 || strchr(symtab_name(table, symbol), '.'))
			vec_push(&raw->all,
				 { *symbol, .is_global = symbol->standing == STANDING_EXPORTED });
	}
}

void identities_find_by_name(struct identities *identities, const struct symtab *table)
{
	CLEANUP(raw_symbols_deinit) struct raw_symbols raw = { 0 };

	list_candidates(&raw, table);
	identities_find(identities, table, &raw);
}

struct identity_list identities_at(const struct identities *identities, uint64_t start)
{
	size_t end = ranges_up_to(&identities->all, start);
	size_t first = start ? ranges_up_to(&identities->all, start - 1) : 0;

	return (struct identity_list){ first < end ? identities->all.items + first : NULL,
				       end - first };
}

size_t identities_bytes(const struct identities *identities)
{
	return identities->all.capacity * vec_item_size(&identities->all) +
	       identities->strings.bytes;
}

void identities_deinit(struct identities *identities)
{
	vec_free(&identities->all);
	arena_deinit(&identities->strings);
}

void raw_symbols_deinit(struct raw_symbols *raw)
{
	vec_free(&raw->all);
	buffer_deinit(&raw->units);
}
