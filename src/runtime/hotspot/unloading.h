/*
 * The counters of a JVM's epochs (vm/epoch.h). They change before any compiled code or any method
 * that was on a stack can be freed.
 *
 * Up to Java 19, code is freed only by the sweeper, after it has scanned the stacks again. Later
 * versions free it after a collection has marked the whole heap. The JVM's tables list neither
 * count, so they are found by their symbols. Methods go when their class is unloaded, which one of
 * the counters for jstat counts, or after an agent has redefined it. Where one of these is missing,
 * something coarser stands in for it: the count of all collections, or every change to the code
 * cache.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

#define MARKINGS_SYMBOL "_ZN9CodeCache9_gc_epochE"
#define SWEEPS_SYMBOL "_ZN14NMethodSweeper11_traversalsE"
#define UNLOADINGS_SYMBOL "_ZN9CodeCache16_unloading_cycleE"
#define REDEFINITIONS_SYMBOL "_ZN11JvmtiExport19_redefinition_countE"
/* Java 11 and earlier have no count of redefinitions. */
#define HAS_REDEFINED_SYMBOL "_ZN11JvmtiExport22_has_redefined_a_classE"
#define NEWEST_METHODS_SYMBOL "_ZN18VM_RedefineClasses12_new_methodsE"

void unloading_find_counters(struct jvm *jvm);

/* Updates the epochs. Later reads of memory are newer than them. */
bool unloading_observe(struct jvm *jvm);

/* Whether the epoch still lasts, and so all that has been read was in place. If not, one begins. */
bool unloading_confirm(struct jvm *jvm);
