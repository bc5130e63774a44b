/* The functions of dso.h: each calls the kind's operation, or does what is right without one. */
#include "base/i18n.h"
#include "dso/dso_set.h"
#include "dso/kind.h"

uint64_t dso_id(const struct dso *dso)
{
	return dso->id;
}

const char *dso_name(const struct dso *dso)
{
	return dso->name;
}

const char *dso_path(const struct dso *dso)
{
	return dso->path;
}

const struct build_id *dso_build_id(const struct dso *dso)
{
	return &dso->build_id;
}

enum code_kind dso_code_kind(const struct dso *dso)
{
	return dso->ops->code_kind;
}

const struct runtime *dso_generator(const struct dso *dso)
{
	return dso->ops->generator ? dso->ops->generator(dso) : NULL;
}

size_t dso_bytes(const struct dso *dso)
{
	return sizeof *dso + (dso->ops->bytes ? dso->ops->bytes(dso) : 0);
}

bool dso_is_loading(const struct dso *dso)
{
	return dso->ops->is_loading && dso->ops->is_loading(dso);
}

bool dso_knows_user(const struct dso *dso, pid_t tid)
{
	return dso->needs_no_user || dso->known_user == tid;
}

void dso_use(struct dso *dso, const struct file_user *user)
{
	if (dso->ops->use)
		dso->ops->use(dso, user);
}

bool dso_is_ordinary(const struct dso *dso, pid_t tid)
{
	return dso_knows_user(dso, tid) && !dso->is_archive && !dso->is_plain_memory &&
	       !(dso->known_symbols && provider_is_live(dso->set->provider));
}

bool dso_is_plain_memory(const struct dso *dso)
{
	return dso->is_plain_memory;
}

void dso_identify(struct dso *dso, const struct file_user *user)
{
	if (dso->ops->identify)
		dso->ops->identify(dso, user);
}

uint32_t dso_find_symbols(struct dso *dso, const struct file_user *user, const char *const *names)
{
	return dso->ops->find_symbols ? dso->ops->find_symbols(dso, user, names) : 0;
}

uint32_t dso_known_symbols(const struct dso *dso)
{
	return dso->known_symbols;
}

bool dso_list_symbols(struct dso *dso, const struct file_user *user, const char *const *prefixes,
		      struct symtab *table)
{
	return dso->ops->list_symbols && dso->ops->list_symbols(dso, user, prefixes, table);
}

const struct dso_tables *dso_tables(const struct dso *dso)
{
	static const struct dso_tables none;

	return dso->ops->tables ? dso->ops->tables(dso) : &none;
}

void dso_await_symbols(struct dso *dso)
{
	if (dso->ops->await_symbols)
		dso->ops->await_symbols(dso);
}

enum frame_convention dso_frame_convention(const struct dso *dso, uint64_t offset, bool is_return)
{
	return dso->ops->frame_convention ? dso->ops->frame_convention(dso, offset, is_return)
					  : FRAMES_BY_TABLES;
}

bool dso_offset_is_stable(const struct dso *dso, uint64_t offset)
{
	return !dso->ops->offset_is_stable || dso->ops->offset_is_stable(dso, offset);
}

bool dso_is_complete(const struct dso *dso)
{
	return !dso->ops->is_complete || dso->ops->is_complete(dso);
}

struct code_name dso_name_at(const struct dso *dso, uint64_t offset)
{
	return dso->ops->name_at ? dso->ops->name_at(dso, offset)
				 : (struct code_name){ NAME_UNKNOWN };
}

enum tier dso_tier_at(const struct dso *dso, uint64_t offset)
{
	return dso->ops->tier_at ? dso->ops->tier_at(dso, offset) : TIER_UNKNOWN;
}

struct code_name dso_variable_at(const struct dso *dso, uint64_t address)
{
	return dso->ops->variable_at ? dso->ops->variable_at(dso, address)
				     : (struct code_name){ NAME_UNKNOWN };
}

struct code dso_locate(struct dso *dso, uint64_t address)
{
	return dso->ops->locate ? dso->ops->locate(dso, address) : (struct code){ 0 };
}

uint64_t dso_public_offset(const struct dso *dso, uint64_t offset)
{
	return dso->ops->public_offset ? dso->ops->public_offset(dso, offset) : offset;
}

const struct source_position *dso_position_at(struct dso *dso, uint64_t offset, bool *pending)
{
	*pending = false;
	return dso->ops->position_at ? dso->ops->position_at(dso, offset, pending) : NULL;
}

bool dso_lines_are_costly(const struct dso *dso)
{
	return dso->lines_are_costly;
}

bool dso_is_stored(const struct dso *dso)
{
	return dso->ops->is_stored;
}

bool dso_may_download(const struct dso *dso)
{
	return dso->ops->may_download && dso->ops->may_download(dso);
}

char *dso_describe_names(const struct dso *dso)
{
	return dso->ops->describe_names ? dso->ops->describe_names(dso) : xstrdup(_("none"));
}

char *dso_advise(const struct dso *dso)
{
	return dso->ops->advise ? dso->ops->advise(dso) : NULL;
}

char *dso_advise_on_lines(const struct dso *dso)
{
	char *advice = dso->ops->advise_on_lines ? dso->ops->advise_on_lines(dso) : NULL;

	return advice ? advice : xstrdup(_("This code has no source lines."));
}

void dso_list_notices(struct dso *dso, bool untranslated, string_vec *texts)
{
	char *progress = dso->ops->describe_progress ? dso->ops->describe_progress(dso) : NULL;

	notices_list(&dso->notices, 0, untranslated, texts);
	if (progress)
		vec_push(texts, progress);
}

void dso_mark(struct dso *dso)
{
	if (dso)
		dso->marked = true;
}

void dso_release_lines(struct dso *dso, uint64_t unused_since)
{
	if (dso->ops->release_lines)
		dso->ops->release_lines(dso, unused_since);
}

bool dso_is_retired(const struct dso *dso)
{
	return dso->retired_bytes;
}
