/*
 * The metadata of an assembly (ECMA-335, partition II), read in place from a process's memory.
 * Rows are numbered from 1. A row that does not exist fails the memory, as a bad read does.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "os/process_memory.h"

enum metadata_table {
	TABLE_MODULE = 0x00,
	TABLE_TYPE_REF = 0x01,
	TABLE_TYPE_DEF = 0x02,
	TABLE_METHOD_DEF = 0x06,
	TABLE_MODULE_REF = 0x1a,
	TABLE_TYPE_SPEC = 0x1b,
	TABLE_ASSEMBLY = 0x20,
	TABLE_ASSEMBLY_REF = 0x23,
	TABLE_NESTED_CLASS = 0x29,
	TABLES_READ,
	METADATA_TABLES = 64,
};

/* The columns that are needed, each of the table that it is named after. */
enum metadata_column {
	TYPE_REF_SCOPE = 0,
	TYPE_NAME = 1, /* in both tables of types */
	TYPE_NAMESPACE = 2,
	TYPE_DEF_METHODS = 5,
	METHOD_NAME = 3,
	METHOD_SIGNATURE = 4,
	MODULE_REF_NAME = 0,
	ASSEMBLY_NAME = 7,
	ASSEMBLY_REF_NAME = 6,
	NESTED_CLASS = 0,
	NESTED_CLASS_ENCLOSING = 1,
	MOST_COLUMNS = 9,
};

struct metadata {
	struct process_memory *memory;
	struct metadata_heap {
		uint64_t address;
		uint32_t size;
	} strings, blobs;
	uint32_t rows[METADATA_TABLES];
	struct metadata_layout {
		uint64_t address;
		uint8_t row_size, offsets[MOST_COLUMNS + 1];
	} tables[TABLES_READ];
};

bool metadata_open(struct metadata *metadata, struct process_memory *memory, uint64_t address);

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       enum metadata_column column);

/* The last row whose cell is at most `value`, in a table that is sorted by that column; or 0. */
uint32_t metadata_search(const struct metadata *metadata, enum metadata_table table,
			 enum metadata_column column, uint32_t value);

enum {
	LONGEST_IDENTIFIER = 1024,
	LONGEST_SIGNATURE = 2048,
};

/* The string and the blob that a cell refers to. They are put in `room`. */
const char *metadata_string(const struct metadata *metadata, uint32_t cell,
			    char room[LONGEST_IDENTIFIER]);
struct cursor metadata_blob(const struct metadata *metadata, uint32_t cell,
			    uint8_t room[LONGEST_SIGNATURE]);

/* A number as signatures compress it. */
uint32_t take_compressed(struct cursor *in);
