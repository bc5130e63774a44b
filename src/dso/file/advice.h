/* Words for people about a file's names and lines. They are operations of kind.h. */
#pragma once

#include "dso/file/state.h"

char *file_describe_names(const struct dso *dso);
char *file_advise(const struct dso *dso);
char *file_advise_on_lines(const struct dso *dso);
char *file_describe_progress(const struct dso *dso);
