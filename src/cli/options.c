#include "cli/options.h"

#include "unwind/unwind.h"

void options_init(struct options *options, const struct host *host)
{
	*options = (struct options){
		.engine = { .host = host,
			    .history.budget = 64 * MIB,
			    .max_depth = DEFAULT_STACK_DEPTH },
		.query = { .window.to = FOREVER, .inlines = true, .least_chain_percent = 0.5 },
		.store = { DEFAULT_STORE, DEFAULT_KEEP, DEFAULT_KEEP_SIZE },
		.delay = SECOND,
		.log_level = LOG_DEBUG,
	};
}

void options_deinit(struct options *options)
{
	struct engine_settings *engine = &options->engine;

	vec_free(&engine->sampling.scope.ids);
	vec_free(&engine->sampling.scope.cpus);
	vec_free(&engine->sampling.events);
	string_vec_free(&engine->symbols.debug_directories);
	free(engine->symbols.symfs);
	free(engine->symbols.source_prefix);
	free(engine->symbols.guests.mount);
	if (options->query.last_frames)
		regfree(&options->last_frames);
	arena_deinit(&options->strings);
	string_vec_free(&options->push.labels);
	string_vec_free(&options->comms);
	string_vec_free(&options->dsos);
	string_vec_free(&options->symbols);
	string_vec_free(&options->files_read);
}
