#include "runtime/hotspot/layout.h"

#include "base/i18n.h"
#include "base/text.h"

#include <elf.h>

enum {
	OLDEST_VERSION = 8,
	NEWEST_VERSION = 25,
	MOST_ENTRIES = 8192,
	LONGEST_NAME = 128,
	LARGEST_STRUCTURE = 4096,
};

struct member {
	const char *type, *name; /* no name for the size of the type */
	size_t place;            /* in struct jvm_layout */
	bool is_optional;
};

#define NEED(type, name, place)                                       \
	{                                                             \
		type, name, offsetof(struct jvm_layout, place), false \
	}
#define WANT(type, name, place)                                      \
	{                                                            \
		type, name, offsetof(struct jvm_layout, place), true \
	}

/* A member that has moved between types has a line for each. */
static const struct member members[] = {
	NEED("Abstract_VM_Version", "_s_vm_release", release_at),
	NEED("AbstractInterpreter", "_code", interpreter_at),
	NEED("StubRoutines", "_call_stub_return_address", call_stub_return_at),
	NEED("Threads", "_number_of_threads", thread_count_at),
	WANT("CodeCache", "_heap", heap_at),
	WANT("CodeCache", "_heaps", heaps_at),
	WANT("PerfMemory", "_prologue", jstat_header_at),
	NEED("Universe", "_collectedHeap", java_heap_at),
	NEED("CollectedHeap", "_total_collections", collections),
	NEED("GenericGrowableArray", "_len", list_length),
	NEED("GrowableArrayBase", "_len", list_length),
	NEED("GrowableArray<int>", "_data", list_items),
	NEED("StubQueue", "_stub_buffer", stubs_start),
	NEED("StubQueue", "_queue_end", stubs_end),
	NEED("InterpreterCodelet", "_size", codelet_size),
	NEED("InterpreterCodelet", "_description", codelet_description),

	NEED("CodeHeap", "_memory", heap.memory),
	NEED("CodeHeap", "_segmap", heap.segment_map),
	NEED("CodeHeap", "_log2_segment_size", heap.segment_shift),
	NEED("CodeHeap", NULL, heap.size),
	NEED("VirtualSpace", "_low_boundary", heap.space_start),
	NEED("VirtualSpace", "_high_boundary", heap.space_end),
	NEED("HeapBlock::Header", "_used", heap.block_is_used),
	NEED("HeapBlock", NULL, heap.block_size),

	NEED("CodeBlob", "_name", blob.name),
	NEED("CodeBlob", "_size", blob.size),
	NEED("CodeBlob", "_frame_size", blob.frame_size),
	NEED("CodeBlob", "_frame_complete_offset", blob.frame_complete),
	NEED("CodeBlob", "_data_offset", blob.data_offset),
	WANT("CodeBlob", "_code_offset", blob.code_offset),
	WANT("CodeBlob", "_code_begin", blob.code_start),
	WANT("CodeBlob", "_mutable_data", blob.mutable_data),
	WANT("CodeBlob", "_mutable_data_size", blob.mutable_size),
	WANT("CodeBlob", "_relocation_size", blob.relocation_size),

	NEED("nmethod", "_method", nmethod.method),
	NEED("CompiledMethod", "_method", nmethod.method),
	NEED("nmethod", "_compile_id", nmethod.compile_id),
	NEED("nmethod", "_comp_level", nmethod.level),
	NEED("nmethod", "_stub_offset", nmethod.stub_offset),
	NEED("nmethod", "_exception_offset", nmethod.exception_offset),
	NEED("nmethod", "_orig_pc_offset", nmethod.original_pc_offset),
	WANT("nmethod", "_deoptimize_offset", nmethod.deopt_offset),
	WANT("nmethod", "_deopt_handler_offset", nmethod.deopt_offset),
	WANT("CompiledMethod", "_deopt_handler_begin", nmethod.deopt_start),
	WANT("nmethod", "_deoptimize_mh_offset", nmethod.handle_deopt_offset),
	WANT("nmethod", "_deopt_mh_handler_offset", nmethod.handle_deopt_offset),
	WANT("CompiledMethod", "_deopt_mh_handler_begin", nmethod.handle_deopt_start),
	WANT("nmethod", "_metadata_offset", nmethod.metadata_offset),
	WANT("nmethod", "_scopes_data_offset", nmethod.scopes_offset),
	WANT("CompiledMethod", "_scopes_data_begin", nmethod.scopes_start),
	NEED("nmethod", "_scopes_pcs_offset", nmethod.pcs_offset),
	WANT("nmethod", "_dependencies_offset", nmethod.dependencies_offset),
	WANT("nmethod", "_immutable_data", nmethod.immutable_data),
	WANT("nmethod", "_immutable_data_size", nmethod.immutable_size),
	NEED("PcDesc", NULL, nmethod.pc_size),
	NEED("PcDesc", "_pc_offset", nmethod.pc_offset),
	NEED("PcDesc", "_scope_decode_offset", nmethod.pc_scope),

	NEED("Method", "_constMethod", method.constant_part),
	NEED("ConstMethod", NULL, method.header_size),
	NEED("ConstMethod", "_constMethod_size", method.size),
	NEED("ConstMethod", "_flags", method.flags),
	NEED("ConstMethod", "_flags._flags", method.flags),
	NEED("ConstMethod", "_code_size", method.code_size),
	NEED("ConstMethod", "_constants", method.pool),
	NEED("ConstMethod", "_name_index", method.name_index),
	NEED("ConstMethod", "_signature_index", method.signature_index),

	NEED("ConstantPool", NULL, klass.pool_size),
	NEED("ConstantPool", "_length", klass.pool_length),
	NEED("ConstantPool", "_pool_holder", klass.pool_holder),
	WANT("ConstantPool", "_source_file_name_index", klass.pool_source_index),
	WANT("InstanceKlass", "_source_file_name_index", klass.source_index),
	NEED("Klass", "_name", klass.name),
	NEED("InstanceKlass", "_init_state", klass.state),
	NEED("InstanceKlass", "_methods", klass.methods),
	NEED("Array<Method*>", "_data", klass.methods_items),
	NEED("Symbol", "_length", klass.symbol_length),
	NEED("Symbol", "_body", klass.symbol_text),
};

static uint64_t *place_of(struct jvm_layout *layout, const struct member *member)
{
	return (uint64_t *)((char *)layout + member->place);
}

static uint64_t exported(struct vm_target *target, const char *name)
{
	return memory_u64(&target->memory, vm_symbol(target, name));
}

static bool read_name(struct process_memory *memory, uint64_t pointer, char name[LONGEST_NAME])
{
	uint64_t address = memory_u64(memory, pointer);

	return address && memory_string(memory, address, name, LONGEST_NAME);
}

/* `name` is NULL to ask for any member of the type, and "" for its size. */
static const struct member *find_member(const char *type, const char *name)
{
	for (const struct member *member = members; member < members + COUNT_OF(members); member++)
		if (text_equal(member->type, type) &&
		    (!name || text_equal(member->name ? member->name : "", name)))
			return member;
	return NULL;
}

static void read_members(struct jvm_layout *layout, struct vm_target *target)
{
	struct process_memory *memory = &target->memory;
	uint64_t entry = exported(target, "gHotSpotVMStructs"),
		 stride = exported(target, "gHotSpotVMStructEntryArrayStride"),
		 type_at = exported(target, "gHotSpotVMStructEntryTypeNameOffset"),
		 name_at = exported(target, "gHotSpotVMStructEntryFieldNameOffset"),
		 own_type_at = exported(target, "gHotSpotVMStructEntryTypeStringOffset"),
		 is_static_at = exported(target, "gHotSpotVMStructEntryIsStaticOffset"),
		 offset_at = exported(target, "gHotSpotVMStructEntryOffsetOffset"),
		 address_at = exported(target, "gHotSpotVMStructEntryAddressOffset");
	char type[LONGEST_NAME], name[LONGEST_NAME];

	for (size_t i = 0; i < MOST_ENTRIES && read_name(memory, entry + type_at, type);
	     i++, entry += stride) {
		const struct member *member =
			find_member(type, NULL) && read_name(memory, entry + name_at, name) && *name
				? find_member(type, name)
				: NULL;

		if (!member)
			continue;
		uint64_t *place = place_of(layout, member);

		if (memory_u32(memory, entry + is_static_at))
			*place = memory_u64(memory, entry + address_at);
		else if (memory_u64(memory, entry + offset_at) < LARGEST_STRUCTURE)
			*place = memory_u64(memory, entry + offset_at);
		if (place == &layout->blob.frame_complete)
			layout->blob.frame_complete_is_short =
				read_name(memory, entry + own_type_at, type) &&
				text_equal(type, "int16_t");
	}
}

static void read_sizes(struct jvm_layout *layout, struct vm_target *target)
{
	struct process_memory *memory = &target->memory;
	uint64_t entry = exported(target, "gHotSpotVMTypes"),
		 stride = exported(target, "gHotSpotVMTypeEntryArrayStride"),
		 type_at = exported(target, "gHotSpotVMTypeEntryTypeNameOffset"),
		 size_at = exported(target, "gHotSpotVMTypeEntrySizeOffset");
	char type[LONGEST_NAME];

	for (size_t i = 0; i < MOST_ENTRIES && read_name(memory, entry + type_at, type);
	     i++, entry += stride) {
		const struct member *member = find_member(type, "");
		uint64_t size = member ? memory_u64(memory, entry + size_at) : 0;

		if (size && size < LARGEST_STRUCTURE)
			*place_of(layout, member) = size;
	}
}

/* Java 8 gives its JVM's release, which is 25 with an update and a build, as in 25.472-b08. */
static void read_release(struct jvm_layout *layout, struct process_memory *memory)
{
	if (layout->release_at == ABSENT ||
	    !memory_string(memory, memory_u64(memory, layout->release_at), layout->release,
			   sizeof layout->release))
		strcpy(layout->release, "?");
	long major = strtol(layout->release, NULL, 10);

	if (layout->heap_at != ABSENT)
		layout->version = major == 25 ? 8 : 0;
	else
		layout->version = major > 0 && major < 1000 ? (int)major : 0;
}

static bool has_either(uint64_t one, uint64_t other)
{
	return one != ABSENT || other != ABSENT;
}

static bool is_complete(struct jvm_layout *layout)
{
	for (const struct member *member = members; member < members + COUNT_OF(members); member++)
		if (!member->is_optional && *place_of(layout, member) == ABSENT)
			return false;
	return has_either(layout->heap_at, layout->heaps_at) &&
	       has_either(layout->blob.code_offset, layout->blob.code_start) &&
	       has_either(layout->nmethod.deopt_offset, layout->nmethod.deopt_start) &&
	       has_either(layout->nmethod.metadata_offset, layout->blob.mutable_data) &&
	       has_either(layout->nmethod.scopes_offset, layout->nmethod.scopes_start) &&
	       has_either(layout->nmethod.dependencies_offset, layout->nmethod.immutable_data);
}

bool jvm_layout_read(struct jvm_layout *layout, struct vm_target *target, struct error *error)
{
	*layout = (struct jvm_layout){ 0 };
	for (const struct member *member = members; member < members + COUNT_OF(members); member++)
		*place_of(layout, member) = ABSENT;
	/* A process that has gone is worth no notice. */
	if (!exported(target, "gHotSpotVMStructs"))
		return false;
	read_members(layout, target);
	read_sizes(layout, target);
	read_release(layout, &target->memory);
	memory_refresh(&target->memory);
	if (!exported(target, "gHotSpotVMStructs"))
		return false;
	if (arch.elf_machine != EM_X86_64)
		return fail(error, _("its version is %s, and heattop reads it only on x86-64"),
			    layout->release);
	if (layout->version &&
	    (layout->version < OLDEST_VERSION || layout->version > NEWEST_VERSION))
		return fail(error, _("its version is %s, and heattop reads Java %d to %d"),
			    layout->release, OLDEST_VERSION, NEWEST_VERSION);
	return (layout->version && is_complete(layout)) ||
	       fail(error, _("its version is %s, and its tables are damaged or of an unknown form"),
		    layout->release);
}
