#include "query/lister.h"

#include "dso/sources.h"

const char *lister_copy(const struct lister *lister, const char *text)
{
	return arena_string(&lister->result->strings, text);
}

void lister_add(const struct lister *lister, const struct line *line)
{
	vec_push(&lister->result->listing.lines, *line);
}

struct line *lister_add_heading(const struct lister *lister)
{
	const struct hit_function *function = lister->function;
	const struct namer *namer = lister->namer;
	uint32_t dso_name = namer_at(namer, function->function)->key.dso_name;

	lister_add(lister,
		   &(struct line){
			   lister->id,
			   LINE_FUNCTION,
			   lister_copy(lister,
				       namer_symbol(namer, function->inlined ? function->inlined
									     : function->function)),
			   function->self,
			   function->beneath,
			   { function->offset, function->extent.dso },
			   lister_copy(lister, namer_text(namer, dso_name)),
			   .host = function->inlined
					   ? lister_copy(lister,
							 namer_symbol(namer, function->function))
					   : NULL,
			   .address = function->extent.start });
	return &vec_last(&lister->result->listing.lines);
}

void lister_remark(const struct lister *lister, char *text)
{
	if (text)
		lister_add(lister, &(struct line){ hash_mix(lister->id, hash_string(text)),
						   LINE_REMARK, lister_copy(lister, text) });
	free(text);
}

const struct source_file *lister_source_file(struct lister *lister, const char *path)
{
	const struct source_file *file = dso_source(lister->dso, path);
	bool is_new = true;

	if (!file) {
		string_vec *wanted = &needs_of(&lister->namer->needs, lister->dso)->sources;

		string_vec_add_once(wanted, path);
		lister->namer->waiting = true;
		return NULL;
	}

	vec_foreach(known, &lister->files)
		is_new &= *known != file;
	if (is_new)
		vec_push(&lister->files, file);
	lister->namer->waiting |= file->loading;
	return file;
}

const char *lister_source_line(struct lister *lister, const char *path, int number)
{
	const struct source_file *file = lister_source_file(lister, path);
	auto_buffer struct buffer text = { 0 };

	return file && source_text_line(&file->text, number, &text)
		       ? lister_copy(lister, buffer_text(&text))
		       : NULL;
}

uint64_t lister_source_id(const struct lister *lister, const char *file, int number)
{
	return hash_mix(hash_mix(lister->id, hash_string(file)), (uint64_t)number);
}

void lister_fill_gap(struct lister *lister, const char *file, int after, int before)
{
	for (int number = after + 1; number < before && before - after <= LONGEST_GAP + 1;
	     number++) {
		struct line line = { lister_source_id(lister, file, number), LINE_SOURCE,
				     lister_source_line(lister, file, number), .file = file,
				     .number = number };

		if (line.text)
			lister_add(lister, &line);
	}
}
