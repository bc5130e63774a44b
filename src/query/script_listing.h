/* The annotation of a script function: its source lines with their samples, and no instructions. */
#pragma once

#include "query/lister.h"

void list_script_function(struct lister *lister);
