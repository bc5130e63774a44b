/*
 * The counter of a JVM's epochs (vm/epoch.h). It changes before any compiled code or any method
 * that was on a stack can be freed.
 *
 * Up to Java 19, code is freed only by the sweeper, after it has scanned the stacks again. Later
 * versions free it after a collection has marked the whole heap. Methods go when their class is
 * unloaded. The JVM's tables list none of these counters, so they are found by their symbols. A
 * stripped JVM has all collections and every change to the code cache counted instead.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

/* How the symbols that it needs start. */
#define UNLOADING_SYMBOLS                                                \
	"_ZN9CodeCache9_gc_epochE", "_ZN14NMethodSweeper11_traversalsE", \
		"_ZN9CodeCache16_unloading_cycleE",                      \
		"_ZN19ClassLoadingService23_classes_unloaded_countE"

/* Fails if the JVM has not started up yet. */
bool unloading_find_counters(struct jvm *jvm);

/* Whether the counter can be observed before the JVM's layout and heaps are known. */
static inline bool unloading_is_counted(const struct jvm *jvm)
{
	return jvm->counters.markings || (jvm->counters.sweeps && jvm->counters.classes);
}

/* Updates the epoch. Later reads of memory are newer than it. */
bool unloading_observe(struct jvm *jvm);

/* Whether the epoch still lasts, and so all that has been read was in place. If not, one begins. */
bool unloading_confirm(struct jvm *jvm);
