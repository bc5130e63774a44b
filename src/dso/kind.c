#include "dso/kind.h"

#include <assert.h>

void *dso_job_create(const struct dso_job *job, size_t size)
{
	job->dso->jobs++;
	return xcopy(job, size);
}

void dso_job_free(struct dso_job *job)
{
	assert(job->dso->jobs);
	job->dso->jobs--;
	free(job);
}

struct code_name code_name_of(const struct symbol *symbol, const char *name, uint64_t address,
			      bool loading)
{
	if (!symbol)
		return (struct code_name){ loading ? NAME_LOADING : NAME_UNKNOWN };
	return (struct code_name){ *name ? NAME_FOUND : NAME_EXTENT_ONLY, name, symbol->start,
				   symbol->size, address - symbol->start };
}

void dso_forget_functions(struct dso *dso)
{
	vec_foreach(function, &dso->functions) {
		free(function->bytes);
		free(function->complaint);
	}
	vec_free(&dso->functions);
}
