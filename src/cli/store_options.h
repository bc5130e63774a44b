/* What the options of the recorder, of stores and of snapshots mean for the others. */
#pragma once

#include "cli/given.h"
#include "cli/options.h"

/* Refuses what is typed in vain, before any of it is applied. */
bool store_options_check_typed(const given_vec *typed, struct error *error);

/* Applies --past, and finds out whether the input is a store or a snapshot. */
void store_options_find_input(struct options *options);

/* Checks them and sets the recorder's defaults, once the activity and the format are known. */
bool store_options_resolve(struct options *options, struct error *error);
