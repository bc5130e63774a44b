/*
 * Finds the tables of a running Ruby that no exported symbol leads to. Each is looked for among
 * Ruby's variables, and is known by what it holds.
 */
#pragma once

#include "runtime/ruby/objects.h"
#include "runtime/vm/reader.h"

/*
 * Fills in the rest of the walk's settings, given the layout. It fails until Ruby has started up.
 */
bool ruby_find_tables(struct vm_target *target, struct script_walk *walk);
