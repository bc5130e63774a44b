#include "runtime/dotnet/metadata.h"

#include "base/number.h"
#include "base/text.h"

enum {
	ROOT_MAGIC = 0x424a5342,
	ROOT_VERSION_LENGTH = 12,
	MOST_STREAMS = 8,
	LONGEST_STREAM_NAME = 32,

	/* In the header of the tables. */
	HEAP_SIZES = 6,
	PRESENT_TABLES = 8,
	ROW_COUNTS = 24,
	WIDE_STRINGS = 1,
	WIDE_GUIDS = 2,
	WIDE_BLOBS = 4,

	TABLE_METHOD_POINTER = 0x05,
};

/*
 * A letter for each column: a number of 2 or 4 bytes; an index into the strings, guids or blobs;
 * or, as a capital, a row of one of the tables that `references` gives for that letter.
 */
static const char *const columns[TABLES_READ] = {
	"2sggg", "Rss",  "4ssTFM", "F",     "2sb",  "M",         "422sbP", "P",   "22s",
	"DT",    "Nsb",  "2Cb",    "AKb",   "Lb",   "2Yb",       "24D",    "4F",  "b",
	"DE",    "E",    "2sT",    "DQ",    "Q",    "2sb",       "2MH",    "DOO", "s",
	"b",     "2WsU", "4F",     "44",    "4",    "422224bss", "4",      "444", "22224bssb",
	"4B",    "444B", "4sb",    "44ssI", "44sI", "DD",
};

/* Where a column can refer to several tables, its low bits say which. */
static const struct reference {
	uint8_t tag_bits, count, tables[22];
} references['Z' - 'A' + 1] = {
	['B' - 'A'] = { 0, 1, { TABLE_ASSEMBLY_REF } },
	['D' - 'A'] = { 0, 1, { TABLE_TYPE_DEF } },
	['E' - 'A'] = { 0, 1, { 0x14 } }, /* Event */
	['F' - 'A'] = { 0, 1, { 0x04 } }, /* Field */
	['M' - 'A'] = { 0, 1, { TABLE_METHOD_DEF } },
	['P' - 'A'] = { 0, 1, { 0x08 } }, /* Param */
	['Q' - 'A'] = { 0, 1, { 0x17 } }, /* Property */
	['U' - 'A'] = { 0, 1, { TABLE_MODULE_REF } },
	['C' - 'A'] = { 2, 3, { 0x04, 0x08, 0x17 } },             /* HasConstant */
	['H' - 'A'] = { 1, 2, { 0x14, 0x17 } },                   /* HasSemantics */
	['I' - 'A'] = { 2, 3, { 0x26, 0x23, 0x27 } },             /* Implementation */
	['K' - 'A'] = { 3, 2, { 0x06, 0x0a } },                   /* CustomAttributeType */
	['L' - 'A'] = { 1, 2, { 0x04, 0x08 } },                   /* HasFieldMarshal */
	['N' - 'A'] = { 3, 5, { 0x02, 0x01, 0x1a, 0x06, 0x1b } }, /* MemberRefParent */
	['O' - 'A'] = { 1, 2, { 0x06, 0x0a } },                   /* MethodDefOrRef */
	['R' - 'A'] = { 2, 4, { 0x00, 0x1a, 0x23, 0x01 } },       /* ResolutionScope */
	['T' - 'A'] = { 2, 3, { 0x02, 0x01, 0x1b } },             /* TypeDefOrRef */
	['W' - 'A'] = { 1, 2, { 0x04, 0x06 } },                   /* MemberForwarded */
	['Y' - 'A'] = { 2, 3, { 0x02, 0x06, 0x20 } },             /* HasDeclSecurity */
	/* HasCustomAttribute */
	[0] = { 5, 22, { 0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14,
			 0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2a, 0x2c, 0x2b } },
};

static uint8_t column_size(const struct metadata *metadata, char letter, uint8_t heap_sizes)
{
	switch (letter) {
	case '2':
	case '4':
		return (uint8_t)(letter - '0');
	case 's':
		return heap_sizes & WIDE_STRINGS ? 4 : 2;
	case 'g':
		return heap_sizes & WIDE_GUIDS ? 4 : 2;
	case 'b':
		return heap_sizes & WIDE_BLOBS ? 4 : 2;
	default:
		break;
	}
	const struct reference *reference = &references[letter - 'A'];

	for (size_t i = 0; i < reference->count; i++)
		if (metadata->rows[reference->tables[i]] >> (16 - reference->tag_bits))
			return 4;
	return 2;
}

static bool lay_out_tables(struct metadata *metadata, struct metadata_heap stream)
{
	struct process_memory *memory = metadata->memory;
	uint8_t heap_sizes = memory_u8(memory, stream.address + HEAP_SIZES);
	uint64_t present = memory_u64(memory, stream.address + PRESENT_TABLES);
	uint64_t at = stream.address + ROW_COUNTS;

	for (; present; present &= present - 1, at += sizeof(uint32_t))
		metadata->rows[__builtin_ctzll(present)] = memory_u32(memory, at);
	for (size_t table = 0; table < TABLES_READ; table++) {
		struct metadata_layout *layout = &metadata->tables[table];

		for (size_t i = 0; columns[table][i]; i++) {
			layout->row_size += column_size(metadata, columns[table][i], heap_sizes);
			layout->offsets[i + 1] = layout->row_size;
		}
		layout->address = at;
		at += (uint64_t)layout->row_size * metadata->rows[table];
	}
	/* Only metadata that is being edited has further flags, or methods out of order. */
	return at - stream.address <= stream.size && heap_sizes < 2 * WIDE_BLOBS &&
	       !metadata->rows[TABLE_METHOD_POINTER];
}

bool metadata_open(struct metadata *metadata, struct process_memory *memory, uint64_t address)
{
	uint64_t at = address + ROOT_VERSION_LENGTH;
	struct metadata_heap tables = { 0 };

	*metadata = (struct metadata){ memory };
	if (memory_u32(memory, address) != ROOT_MAGIC)
		return false;
	at += sizeof(uint32_t) + memory_u32(memory, at) + sizeof(uint16_t); /* and the flags */
	unsigned count = memory_u16(memory, at);

	at += sizeof(uint16_t);
	for (unsigned i = 0; i < count && i < MOST_STREAMS; i++) {
		struct metadata_heap stream = { address + memory_u32(memory, at),
						memory_u32(memory, at + sizeof(uint32_t)) };
		char name[LONGEST_STREAM_NAME];

		at += 2 * sizeof(uint32_t);
		memory_string(memory, at, name, sizeof name);
		at += roundup(strlen(name) + 1, sizeof(uint32_t));
		if (text_equal(name, "#~"))
			tables = stream;
		else if (text_equal(name, "#Strings"))
			metadata->strings = stream;
		else if (text_equal(name, "#Blob"))
			metadata->blobs = stream;
	}
	return tables.size && lay_out_tables(metadata, tables) && !memory->failed;
}

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       enum metadata_column column)
{
	const struct metadata_layout *layout = &metadata->tables[table];
	uint64_t at =
		layout->address + (uint64_t)(row - 1) * layout->row_size + layout->offsets[column];

	if (!row || row > metadata->rows[table]) {
		metadata->memory->failed = true;
		return 0;
	}
	return layout->offsets[column + 1] - layout->offsets[column] == 2
		       ? memory_u16(metadata->memory, at)
		       : memory_u32(metadata->memory, at);
}

uint32_t metadata_search(const struct metadata *metadata, enum metadata_table table,
			 enum metadata_column column, uint32_t value)
{
	uint32_t low = 0;

	for (uint32_t high = metadata->rows[table]; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (metadata_cell(metadata, table, middle + 1, column) <= value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *metadata_string(const struct metadata *metadata, uint32_t cell,
			    char room[LONGEST_IDENTIFIER])
{
	metadata->memory->failed |= cell >= metadata->strings.size;
	memory_string(metadata->memory, metadata->strings.address + cell, room, LONGEST_IDENTIFIER);
	return room;
}

struct cursor metadata_blob(const struct metadata *metadata, uint32_t cell,
			    uint8_t room[LONGEST_SIGNATURE])
{
	uint64_t at = metadata->blobs.address + cell;
	struct cursor prefix = cursor_over(room, sizeof(uint32_t));

	memory_read(metadata->memory, at, room, prefix.left);
	uint32_t size = take_compressed(&prefix);

	if (cell >= metadata->blobs.size || size > LONGEST_SIGNATURE ||
	    !memory_read(metadata->memory, at + sizeof(uint32_t) - prefix.left, room, size))
		return (struct cursor){ .failed = true };
	return cursor_over(room, size);
}

uint32_t take_compressed(struct cursor *in)
{
	uint32_t value = cursor_u8(in);
	int more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;

	if (more)
		value &= more == 1 ? 0x3f : 0x1f;
	while (more--)
		value = value << 8 | cursor_u8(in);
	return value;
}
