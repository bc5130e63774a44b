/*
 * The functions of libjvm.so, in JDK 8 to 25. All that a collector's or a compiler's function calls
 * counts as its work, so the entry points matter most. The other names are for stacks that are cut
 * or were not taken.
 */
#include "runtime/roles/table.h"

extern const struct runtime hotspot_runtime;

/* clang-format off */

static const char *const collector_operations[] = {
	"VM_GC_Operation", "VM_GenCollect", "VM_SerialCollect", "VM_SerialGC", "VM_ParallelGC",
	"VM_ParallelCollect", "VM_CMS", "VM_CGC", "VM_G1", "VM_Z", "VM_X", "VM_Shenandoah",
	"VM_CollectFor", NULL
};

/* Allocation and barriers are the program's own cost, and a thread that waits collects nothing. */
static const char *const not_collecting[] = {
	"*alloc", "*Alloc", "*tlab", "*Barrier", "*ShenandoahRuntime::", "*::pin_object",
	"*::unpin_object", "*::run_service", "*::run_thread", "*Thread::run", "*::wait", "*::sleep",
	"*::is_", "*::initialize", "*::create_heap", "*::used", "*::capacity", "*::max_capacity",
	NULL
};

static const char *const serial_and_cms[] = {
	"GenCollectedHeap::do_", "GenCollectedHeap::collect", "SerialHeap::do_",
	"SerialHeap::collect", "SerialFullGC", "DefNew", "TenuredGeneration::collect",
	"GenMarkSweep", "MarkSweep", "FastScanClosure", "ParNew", "ParScan", "ParEvacuate", "CMS",
	"ConcurrentMarkSweepGeneration::", "SweepClosure", "MarkFromRoots", "PushOrMark", "Par_",
	"ParMark", "ParPush", NULL
};

static const char *const parallel[] = {
	"PSScavenge", "PSParallelCompact", "PSPromotion", "PSMarkSweep", "PSCardTable::scavenge",
	"PSAdjust", "PSRefProc", "ParCompactionManager", "ParallelCompact",
	"ParallelScavengeRefProc", "ScavengeRootsTask", "OldToYoungRootsTask", "ThreadRootsTask",
	"ThreadRootsMarkingTask", "StealTask", "StealMarkingTask", "StealRegionCompactionTask",
	"CompactionWithStealingTask", "DrainStacksCompactionTask", "UpdateDensePrefix",
	"FillDensePrefix", NULL
};

/* The names without a prefix are those of JDK 8. */
static const char *const g1[] = {
	"G1", "ConcurrentMark::", "CMTask", "CMConcurrentMarkingTask", "CMRemarkTask",
	"CMRootRegionScanTask", "DirtyCardQueueSet::apply_closure", "RefineCardTable", NULL
};

/* In JDK 21 to 23, the names of the older ZGC start with X. */
static const char *const z_and_shenandoah[] = {
	"ZDriver", "ZDirector", "ZGeneration", "ZMark", "ZRelocat", "ZRemap", "ZRemember", "ZTask",
	"ZWorkers", "ZUnload", "ZUncommit", "ZUnmap", "ZReferenceProcessor", "ZNMethod::unlink",
	"ZHeap::mark", "ZHeap::relocate", "ZHeap::select", "ZHeap::process", "XDriver", "XDirector",
	"XMark", "XRelocat", "XTask", "XWorkers", "XUnload", "XUnmap", "XHeap::mark",
	"XHeap::relocate", "XHeap::select", "XHeap::process", "Shenandoah", NULL
};

static const char *const any_collector[] = {
	"OopOopIterate", "TaskTerminator", "ParallelTaskTerminator", "ReferenceProcessor::",
	"RefProc", "WeakProcessor", NULL
};

static const char *const compilers[] = {
	"CompileBroker::invoke_compiler_on_method", "CompileBroker::init_compiler_runtime",
	"JVMCICompiler::compile_method", "ciEnv::", "ciMethod", "ciTypeFlow", "ciObjectFactory",
	/* C1 */
	"Compiler::", "Compilation::", "GraphBuilder::", "LinearScan", "IntervalWalker", "LIR",
	/* C2 */
	"C2Compiler::", "Compile::", "Phase", "Parse::", "GraphKit::", "Matcher::", "IndexSet",
	"ConnectionGraph::", "Node::", "Node_", "NodeHash::", "RegMask::", NULL
};

/* clang-format on */

static const struct role_rule native[] = {
	{ ROLE_COLLECTOR, collector_operations },
	{ ROLE_COMPILER, compilers },
	{ ROLE_RUNTIME, not_collecting },
	{ ROLE_COLLECTOR, serial_and_cms },
	{ ROLE_COLLECTOR, parallel },
	{ ROLE_COLLECTOR, g1 },
	{ ROLE_COLLECTOR, z_and_shenandoah },
	{ ROLE_COLLECTOR, any_collector },
	{ ROLE_RUNTIME },
};

static const struct role_rule announced[] = {
	{ ROLE_RUNTIME, WORDS("vtable chunks", "vtable stub", "itable stub", "I2C/C2I adapters",
			      "StubRoutines (") },
	{ ROLE_SCRIPT },
};

const struct role_table hotspot_roles = {
	&hotspot_runtime,
	LANGUAGE_JAVA,
	native,
	.announced = announced,
	.source_folders = WORDS("src/main/java", "src"),
};
