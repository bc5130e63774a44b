#include "tests/support/jvm_image.h"

#include "base/mem.h"

#include <sys/mman.h>

enum {
	EXPORTS = 0x100,
	STATICS = 0x300,
	HEAP = 0x400,
	SEGMENT_MAP = 0x600,
	CLASS = 0x800,
	CODE_CACHE = 0x4000,
	BLOCK = 0x4800,
	BLOB = BLOCK + 16,
	CODE_CACHE_END = 0x5000,
	ENTRIES = 0x5000,
	SIZES = 0x6400,
	STRINGS = 0x6800,

	/* From the blob: */
	METADATA = 0x170,
	PCS = 0x180,
	SCOPES = 0x1c0,
	BLOB_SIZE = 0x1f0,

	IS_STATIC = 1 << 16,
	IS_SIZE = 1 << 17,
	IS_OLD = 1 << 18,
	IS_NEW = 1 << 19,
};

static const struct {
	const char *type, *name;
	uint32_t value;
} members[] = {
	{ "Abstract_VM_Version", "_s_vm_release", IS_STATIC | STATICS },
	{ "AbstractInterpreter", "_code", IS_STATIC | (STATICS + 8) },
	{ "StubRoutines", "_call_stub_return_address", IS_STATIC | (STATICS + 16) },
	{ "Threads", "_number_of_threads", IS_STATIC | (STATICS + 24) },
	{ "CodeCache", "_heaps", IS_STATIC | (STATICS + 32) },
	{ "Universe", "_collectedHeap", IS_STATIC | (STATICS + 40) },
	{ "CollectedHeap", "_total_collections", 0 },
	{ "GrowableArrayBase", "_len", 0 },
	{ "GrowableArray<int>", "_data", 8 },
	{ "StubQueue", "_stub_buffer", 0 },
	{ "StubQueue", "_queue_end", 8 },
	{ "InterpreterCodelet", "_size", 0 },
	{ "InterpreterCodelet", "_description", 8 },
	{ "CodeHeap", "_memory", 0 },
	{ "CodeHeap", "_segmap", 16 },
	{ "CodeHeap", "_log2_segment_size", 32 },
	{ "CodeHeap", "", IS_SIZE | 48 },
	{ "VirtualSpace", "_low_boundary", 0 },
	{ "VirtualSpace", "_high_boundary", 8 },
	{ "HeapBlock::Header", "_used", 8 },
	{ "HeapBlock", "", IS_SIZE | 16 },
	{ "CodeBlob", "_name", 0 },
	{ "CodeBlob", "_size", 8 },
	{ "CodeBlob", "_frame_size", 12 },
	{ "CodeBlob", "_frame_complete_offset", 16 },
	{ "CodeBlob", "_data_offset", 20 },
	{ "CodeBlob", "_code_offset", 24 },
	{ "nmethod", "_method", 32 },
	{ "nmethod", "_stub_offset", 28 },
	{ "nmethod", "_exception_offset", 40 },
	{ "nmethod", "_deopt_handler_offset", 40 },
	{ "nmethod", "_orig_pc_offset", 44 },
	{ "nmethod", "_scopes_pcs_offset", 48 },
	{ "nmethod", "_scopes_data_offset", 52 },
	{ "nmethod", "_dependencies_offset", IS_OLD | 52 },
	{ "nmethod", "_metadata_offset", IS_OLD | 56 },
	{ "CodeBlob", "_relocation_size", IS_NEW | 56 },
	{ "CodeBlob", "_mutable_data", IS_NEW | 64 },
	{ "CodeBlob", "_mutable_data_size", IS_NEW | 48 },
	{ "nmethod", "_immutable_data", IS_NEW | 64 },
	{ "nmethod", "_immutable_data_size", IS_NEW | 8 },
	{ "nmethod", "_compile_id", JVM_COMPILE_ID - BLOB },
	{ "nmethod", "_comp_level", 76 },
	{ "PcDesc", "", IS_SIZE | 16 },
	{ "PcDesc", "_pc_offset", 0 },
	{ "PcDesc", "_scope_decode_offset", 4 },
	{ "Method", "_constMethod", 0 },
	{ "ConstMethod", "", IS_SIZE | 64 },
	{ "ConstMethod", "_constants", 0 },
	{ "ConstMethod", "_constMethod_size", 8 },
	{ "ConstMethod", "_flags", 12 },
	{ "ConstMethod", "_code_size", 14 },
	{ "ConstMethod", "_name_index", 16 },
	{ "ConstMethod", "_signature_index", 18 },
	{ "ConstantPool", "", IS_SIZE | 16 },
	{ "ConstantPool", "_pool_holder", 0 },
	{ "ConstantPool", "_length", 12 },
	{ "ConstantPool", "_source_file_name_index", 8 },
	{ "Klass", "_name", 0 },
	{ "InstanceKlass", "_methods", 8 },
	{ "InstanceKlass", "_init_state", 16 },
	{ "Array<Method*>", "_data", 8 },
	{ "Symbol", "_length", 4 },
	{ "Symbol", "_body", 6 },
};

void jvm_image_put(struct jvm_image *image, uint64_t address, uint64_t value, size_t size)
{
	memcpy(image->bytes + address, &value, size);
}

#define PUT(image, address, type, ...)                                    \
	memcpy((image)->bytes + (address), (const type[]){ __VA_ARGS__ }, \
	       sizeof((const type[]){ __VA_ARGS__ }))

static uint64_t put_string(struct jvm_image *image, uint64_t *next, const char *text)
{
	uint64_t address = *next;

	memcpy(image->bytes + address, text, strlen(text) + 1);
	*next += strlen(text) + 1;
	return address;
}

static uint64_t put_symbol(struct jvm_image *image, uint64_t address, const char *text)
{
	jvm_image_put(image, address + 4, strlen(text), 2);
	put_string(image, &(uint64_t){ address + 6 }, text);
	return address;
}

static void export(struct jvm_image *image, const char *name, uint64_t address)
{
	symtab_add(&image->target.symbols, address, 8, name, strlen(name), STANDING_EXPORTED);
}

static void put_tables(struct jvm_image *image, uint64_t *strings, int version)
{
	static const struct {
		const char *name;
		uint64_t value;
	} exports[] = {
		{ "gHotSpotVMStructs", ENTRIES },
		{ "gHotSpotVMStructEntryArrayStride", 40 },
		{ "gHotSpotVMStructEntryTypeNameOffset", 0 },
		{ "gHotSpotVMStructEntryFieldNameOffset", 8 },
		{ "gHotSpotVMStructEntryTypeStringOffset", 0 },
		{ "gHotSpotVMStructEntryIsStaticOffset", 16 },
		{ "gHotSpotVMStructEntryOffsetOffset", 24 },
		{ "gHotSpotVMStructEntryAddressOffset", 24 },
		{ "gHotSpotVMTypes", SIZES },
		{ "gHotSpotVMTypeEntryArrayStride", 40 },
		{ "gHotSpotVMTypeEntryTypeNameOffset", 0 },
		{ "gHotSpotVMTypeEntrySizeOffset", 24 },
	};
	uint64_t next[] = { ENTRIES, SIZES };

	for (size_t i = 0; i < COUNT_OF(exports); i++) {
		export(image, exports[i].name, EXPORTS + 8 * i);
		PUT(image, EXPORTS + 8 * i, uint64_t, exports[i].value);
	}
	export(image, "_ZN9CodeCache9_gc_epochE", JVM_MARKINGS);
	export(image, "_ZN11JvmtiExport19_redefinition_countE", JVM_REDEFINITIONS);
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		uint32_t value = members[i].value;
		uint64_t *at = &next[(value & IS_SIZE) != 0];

		if (value & (version >= 23 ? IS_OLD : IS_NEW))
			continue;
		uint64_t type = put_string(image, strings, members[i].type);

		PUT(image, *at, uint64_t, type, put_string(image, strings, members[i].name),
		    value & IS_STATIC, value & 0xffff);
		*at += 40;
	}
}

/* Its ConstMethod, its constant pool and its symbols follow it. */
static void put_method(struct jvm_image *image, uint64_t at, const char *name, uint16_t name_index)
{
	PUT(image, at, uint64_t, at + 0x100);
	PUT(image, at + 0x100, uint64_t, at + 0x200);
	PUT(image, at + 0x108, uint16_t, 10, 0, 1, 8, name_index, 1);
	PUT(image, at + JVM_BYTECODE + 8, uint8_t, 7, 4 << 3 | 2);
	PUT(image, at + 0x200, uint64_t, CLASS, UINT64_C(5) << 32 | 2, 0,
	    put_symbol(image, at + 0x300, "(I)J"), put_symbol(image, at + 0x380, "Cart.java"));
	PUT(image, at + 0x210 + UINT64_C(8) * name_index, uint64_t,
	    put_symbol(image, at + JVM_NAME - 6, name));
}

static void put_compiled_method(struct jvm_image *image, uint64_t *strings, int version)
{
	uint8_t one = version >= 20;

	PUT(image, SEGMENT_MAP + (BLOCK - CODE_CACHE) / 128, uint8_t, 0, 1, 2, 3);
	PUT(image, BLOCK, uint64_t, 4, 1, put_string(image, strings, "nmethod"));
	PUT(image, BLOB + 8, uint32_t, BLOB_SIZE, 6, 5, METADATA, JVM_CODE - BLOB,
	    JVM_CALL_STUB - BLOB, JVM_TOTAL, 0, METADATA - 8, 0, PCS, SCOPES, METADATA, 0, BLOB, 0,
	    1, 4);
	/* push %rbp; sub $32,%rsp; nop (4); push %rax; pop %rax; call; add $32,%rsp; pop %rbp; ret
	 */
	PUT(image, JVM_CODE, uint8_t, 0x55, 0x48, 0x83, 0xec, 0x20, 0x0f, 0x1f, 0x40, 0, 0x50, 0x58,
	    0xe8, 0, 0, 0, 0, 0x48, 0x83, 0xc4, 0x20, 0x5d, 0xc3);
	PUT(image, JVM_CALL_STUB, uint8_t, 0xe9, 0, 0x10, 0, 0);
	PUT(image, BLOB + METADATA, uint64_t, JVM_TOTAL, JVM_PRICE);
	PUT(image, BLOB + PCS, int32_t, -1, 0, 0, 0, JVM_RETURN - JVM_CODE, 7, 0, 0, 0x200, 0, 0, 0,
	    0x201);
	PUT(image, BLOB + SCOPES + 1, uint8_t, one, 1 + one, 5 + one, 1 + one, one, one, 1 + one,
	    2 + one, 1 + one, 1 + one, one, one);
}

void jvm_image_init(struct jvm_image *image, int version)
{
	int fd = memfd_create("jvm", MFD_CLOEXEC);
	uint64_t strings = STRINGS;

	if (fd < 0 || ftruncate(fd, JVM_IMAGE_SIZE) != 0)
		abort();
	*image = (struct jvm_image){
		{ .memory.fd = fd },
		mmap(NULL, JVM_IMAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
	};
	put_tables(image, &strings, version);
	snprintf((char *)image->bytes + JVM_RELEASE, 32, "%d.0.1+2", version);
	PUT(image, JVM_MARKINGS, uint64_t, 2);
	/* The statics, and then the interpreter's queue and the list of heaps. */
	PUT(image, STATICS, uint64_t, JVM_RELEASE, STATICS + 48, CODE_CACHE + 8, 9, STATICS + 64,
	    STATICS, JVM_CODELET - 32, 256, 1, STATICS + 80, HEAP);
	PUT(image, HEAP, uint64_t, CODE_CACHE, CODE_CACHE_END, SEGMENT_MAP, 0, 7);
	memset(image->bytes + SEGMENT_MAP, 0xff, (CODE_CACHE_END - CODE_CACHE) / 128);
	PUT(image, JVM_CODELET - 32, uint64_t, 256, put_string(image, &strings, "iadd"));
	PUT(image, CLASS, uint64_t, put_symbol(image, CLASS + 64, "shop/Cart"), CLASS + 16, 2,
	    JVM_TOTAL, JVM_PRICE);
	put_method(image, JVM_TOTAL, "total", 3);
	put_method(image, JVM_PRICE, "price", 4);
	put_compiled_method(image, &strings, version);
}

void jvm_image_deinit(struct jvm_image *image)
{
	munmap(image->bytes, JVM_IMAGE_SIZE);
	process_memory_close(&image->target.memory);
	symtab_deinit(&image->target.symbols);
}
