/* Words for people about a DSO's names and lines. Free each of them. */
#pragma once

#include "dso/dso.h"

/* Where its names come from. */
char *dso_describe_names(const struct dso_set *set, const struct dso *dso);

/* What would give the names that it lacks, or NULL. */
char *dso_advise(const struct dso_set *set, const struct dso *dso);

/* Why it has no source lines. */
char *dso_advise_on_lines(const struct dso *dso);
