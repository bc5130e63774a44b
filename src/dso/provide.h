/* Starts the jobs for what a query lacked. */
#pragma once

#include "dso/dso_set.h"
#include "dso/needs.h"

/* It never waits. What the workers have no room for now, a later query will ask for again. */
void provide_needs(struct dso_set *set, const struct needs *needs);
