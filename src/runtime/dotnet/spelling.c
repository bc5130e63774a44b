#include "runtime/dotnet/spelling.h"

enum element {
	ELEMENT_POINTER = 0x0f,
	ELEMENT_REFERENCE = 0x10,
	ELEMENT_VALUE_TYPE = 0x11,
	ELEMENT_CLASS = 0x12,
	ELEMENT_TYPE_VARIABLE = 0x13,
	ELEMENT_ARRAY = 0x14,
	ELEMENT_INSTANCE = 0x15,
	ELEMENT_FUNCTION = 0x1b,
	ELEMENT_VECTOR = 0x1d,
	ELEMENT_METHOD_VARIABLE = 0x1e,
	ELEMENT_REQUIRED = 0x1f,
	ELEMENT_OPTIONAL = 0x20,
	/* Only in a ReadyToRun image's own signatures. */
	ELEMENT_CANONICAL = 0x3e,
	ELEMENT_IN_MODULE = 0x3f,
};

enum {
	CONVENTION_KIND = 0x0f,
	CONVENTION_GENERIC = 0x10,
	CONVENTION_HAS_THIS = 0x20,
	CONVENTION_EXPLICIT_THIS = 0x40,

	INSTANCE_STUBS = 0x03,
	INSTANCE_HAS_ARGUMENTS = 0x04,
	INSTANCE_BY_REFERENCE = 0x10,
	INSTANCE_HAS_OWNER = 0x40,
	INSTANCE_IN_MODULE = 0x80,

	/* The two low bits of a type's token, and of a type reference's scope. */
	TOKEN_TYPE_DEF = 0,
	TOKEN_TYPE_REF = 1,
	SCOPE_ASSEMBLY = 2,
	SCOPE_TYPE = 3,

	DEEPEST = 32,
	LONGEST_NAME = 16 * KIB,
};

enum notation {
	IL,
	REFLECTION,
};

static const char *const simple_types[][2] = {
	[0x01] = { "void", "System.Void" },
	[0x02] = { "bool", "System.Boolean" },
	[0x03] = { "char", "System.Char" },
	[0x04] = { "int8", "System.SByte" },
	[0x05] = { "uint8", "System.Byte" },
	[0x06] = { "int16", "System.Int16" },
	[0x07] = { "uint16", "System.UInt16" },
	[0x08] = { "int32", "System.Int32" },
	[0x09] = { "uint32", "System.UInt32" },
	[0x0a] = { "int64", "System.Int64" },
	[0x0b] = { "uint64", "System.UInt64" },
	[0x0c] = { "float32", "System.Single" },
	[0x0d] = { "float64", "System.Double" },
	[0x0e] = { "string", "System.String" },
	[0x16] = { "typedref", "System.TypedReference" },
	[0x18] = { "native int", "System.IntPtr" },
	[0x19] = { "native uint", "System.UIntPtr" },
	[0x1c] = { "object", "System.Object" },
	[ELEMENT_CANONICAL] = { "class System.__Canon", "System.__Canon" },
};

/* Damage fails the cursor. Without `own`, it reads no metadata and only steps over types. */
struct speller {
	const struct metadata *own;
	const struct metadata *context; /* of tokens, unless a type says otherwise */
	struct cursor in;
	enum notation notation;
	struct buffer *out;
	int depth;
};

static void add(struct speller *speller, const char *text)
{
	if (speller->own)
		buffer_add(speller->out, text);
}

/* To be paired with a decrement of the depth, if it succeeds. */
static bool descend(struct speller *speller)
{
	if (speller->depth == DEEPEST || speller->out->length > LONGEST_NAME)
		speller->in = (struct cursor){ .failed = true };
	speller->depth += !speller->in.failed;
	return !speller->in.failed;
}

static void add_cell(struct speller *speller, const struct metadata *metadata,
		     enum metadata_table table, uint32_t row, enum metadata_column column)
{
	char room[LONGEST_IDENTIFIER];
	const char *text =
		metadata_string(metadata, metadata_cell(metadata, table, row, column), room);

	for (; *text; text++) {
		if (speller->notation == REFLECTION && strchr(",[]&*+\\", *text))
			add(speller, "\\");
		buffer_append(speller->out, text, 1);
	}
}

static void spell_named(struct speller *speller, const struct metadata *metadata,
			enum metadata_table table, uint32_t row)
{
	uint32_t outer = 0;

	if (!descend(speller))
		return;
	if (table == TABLE_TYPE_DEF) {
		uint32_t nesting = metadata_search(metadata, TABLE_NESTED_CLASS, NESTED_CLASS, row);

		if (nesting &&
		    metadata_cell(metadata, TABLE_NESTED_CLASS, nesting, NESTED_CLASS) == row)
			outer = metadata_cell(metadata, TABLE_NESTED_CLASS, nesting,
					      NESTED_CLASS_ENCLOSING);
	} else {
		uint32_t scope = metadata_cell(metadata, table, row, TYPE_REF_SCOPE);

		if (scope % 4 == SCOPE_TYPE) {
			outer = scope / 4;
		} else if (scope % 4 == SCOPE_ASSEMBLY && speller->notation == IL) {
			add(speller, "[");
			add_cell(speller, metadata, TABLE_ASSEMBLY_REF, scope / 4,
				 ASSEMBLY_REF_NAME);
			add(speller, "]");
		}
	}
	if (outer) {
		spell_named(speller, metadata, table, outer);
		add(speller, speller->notation == IL ? "/" : "+");
	}
	size_t length = speller->out->length;

	add_cell(speller, metadata, table, row, TYPE_NAMESPACE);
	if (speller->out->length > length)
		add(speller, ".");
	add_cell(speller, metadata, table, row, TYPE_NAME);
	speller->depth--;
}

static void spell_token(struct speller *speller, const struct metadata *metadata, uint32_t token)
{
	if (!speller->own)
		return;
	if (!metadata || token % 4 > TOKEN_TYPE_REF)
		speller->in = (struct cursor){ .failed = true };
	else
		spell_named(speller, metadata,
			    token % 4 == TOKEN_TYPE_DEF ? TABLE_TYPE_DEF : TABLE_TYPE_REF,
			    token / 4);
}

/* NULL for another assembly. Only an image that was compiled together with others has those. */
static const struct metadata *take_module(struct speller *speller)
{
	uint32_t index = take_compressed(&speller->in);

	return index ? NULL : speller->own;
}

static void spell_type(struct speller *speller, const struct metadata *metadata);

static void spell_list(struct speller *speller, uint32_t count, const char *open, const char *close)
{
	add(speller, open);
	for (uint32_t i = 0; i < count && !speller->in.failed; i++) {
		add(speller, i ? "," : "");
		spell_type(speller, speller->context);
	}
	add(speller, close);
}

static void spell_signature(struct speller *speller, const char *name)
{
	static const char *const kinds[CONVENTION_KIND + 1] = {
		[1] = "unmanaged cdecl ",
		[2] = "unmanaged stdcall ",
		[3] = "unmanaged thiscall ",
		[4] = "unmanaged fastcall ",
		[5] = "vararg ",
		[9] = "unmanaged ",
	};
	uint8_t convention = cursor_u8(&speller->in);
	const char *kind = kinds[convention & CONVENTION_KIND];

	add(speller, convention & CONVENTION_EXPLICIT_THIS ? "explicit " : "");
	add(speller, convention & CONVENTION_HAS_THIS ? "instance " : "");
	add(speller, kind ? kind : "");
	if (convention & CONVENTION_GENERIC)
		take_compressed(&speller->in);
	uint32_t count = take_compressed(&speller->in);

	spell_type(speller, speller->context);
	add(speller, " ");
	add(speller, name);
	spell_list(speller, count, "(", ")");
}

/* C# gives each dimension a lower bound of 0 and no size. */
static void spell_dimensions(struct speller *speller)
{
	uint32_t rank = take_compressed(&speller->in), count = 0;

	for (int list = 0; list < 2; list++) {
		count = take_compressed(&speller->in);
		for (uint32_t i = 0; i < count && !speller->in.failed; i++)
			take_compressed(&speller->in);
	}
	add(speller, "[");
	for (uint32_t i = 0; i < rank && i < DEEPEST; i++) {
		add(speller, i ? "," : "");
		add(speller, speller->notation == IL && i < count ? "0..." : "");
	}
	add(speller, "]");
}

static void spell_compound(struct speller *speller, const struct metadata *metadata,
			   enum element element)
{
	bool is_il = speller->notation == IL;
	uint32_t number;

	switch (element) {
	case ELEMENT_POINTER:
	case ELEMENT_REFERENCE:
	case ELEMENT_VECTOR:
		spell_type(speller, metadata);
		add(speller, element == ELEMENT_VECTOR    ? "[]"
			     : element == ELEMENT_POINTER ? "*"
							  : "&");
		return;
	case ELEMENT_ARRAY:
		spell_type(speller, metadata);
		spell_dimensions(speller);
		return;
	case ELEMENT_VALUE_TYPE:
	case ELEMENT_CLASS:
		add(speller, !is_il ? "" : element == ELEMENT_CLASS ? "class " : "valuetype ");
		spell_token(speller, metadata, take_compressed(&speller->in));
		return;
	case ELEMENT_TYPE_VARIABLE:
	case ELEMENT_METHOD_VARIABLE:
		number = take_compressed(&speller->in);
		if (speller->own)
			buffer_printf(speller->out, "%s%u",
				      element == ELEMENT_TYPE_VARIABLE ? "!" : "!!", number);
		return;
	case ELEMENT_INSTANCE:
		spell_type(speller, metadata);
		spell_list(speller, take_compressed(&speller->in), is_il ? "<" : "[",
			   is_il ? ">" : "]");
		return;
	case ELEMENT_FUNCTION:
		add(speller, "method ");
		spell_signature(speller, "*");
		return;
	case ELEMENT_REQUIRED:
	case ELEMENT_OPTIONAL:
		number = take_compressed(&speller->in);
		spell_type(speller, metadata);
		add(speller, element == ELEMENT_REQUIRED ? " modreq(" : " modopt(");
		spell_token(speller, metadata, number);
		add(speller, ")");
		return;
	case ELEMENT_IN_MODULE:
		spell_type(speller, take_module(speller));
		return;
	default:
		speller->in = (struct cursor){ .failed = true };
	}
}

static void spell_type(struct speller *speller, const struct metadata *metadata)
{
	uint8_t element = cursor_u8(&speller->in);

	if (!descend(speller))
		return;
	if (element < COUNT_OF(simple_types) && simple_types[element][IL])
		add(speller, simple_types[element][speller->notation]);
	else
		spell_compound(speller, metadata, element);
	speller->depth--;
}

/* `owner` is NULL for the type that declares the method. */
static char *spell_definition(const struct metadata *metadata, uint32_t row, const char *owner)
{
	auto_buffer struct buffer name = { 0 }, whole = { 0 };
	struct speller speller = { metadata, metadata, .notation = IL, .out = &name };
	uint8_t room[LONGEST_SIGNATURE];

	speller.in = metadata_blob(
		metadata, metadata_cell(metadata, TABLE_METHOD_DEF, row, METHOD_SIGNATURE), room);
	add(&speller, "[");
	add_cell(&speller, metadata, TABLE_ASSEMBLY, 1, ASSEMBLY_NAME);
	add(&speller, "] ");
	speller.notation = REFLECTION;
	if (owner)
		add(&speller, owner);
	else
		spell_named(&speller, metadata, TABLE_TYPE_DEF,
			    metadata_search(metadata, TABLE_TYPE_DEF, TYPE_DEF_METHODS, row));
	speller.notation = IL;
	add(&speller, "::");
	add_cell(&speller, metadata, TABLE_METHOD_DEF, row, METHOD_NAME);
	speller.out = &whole;
	spell_signature(&speller, buffer_text(&name));
	return speller.in.failed || metadata->memory->failed ? NULL : buffer_take(&whole);
}

char *name_of_method(const struct metadata *metadata, uint32_t row)
{
	return spell_definition(metadata, row, NULL);
}

static bool is_defined_here(struct cursor type)
{
	uint8_t element = cursor_u8(&type);

	if (element == ELEMENT_INSTANCE)
		element = cursor_u8(&type);
	if (element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE)
		return take_compressed(&type) % 4 == TOKEN_TYPE_DEF;
	return element < COUNT_OF(simple_types) && simple_types[element][IL];
}

char *name_of_instance(const struct metadata *metadata, struct cursor signature)
{
	auto_buffer struct buffer owner = { 0 };
	struct speller speller = { metadata, metadata, signature, REFLECTION, &owner };
	uint32_t flags = take_compressed(&speller.in);

	if (flags & INSTANCE_IN_MODULE)
		speller.context = take_module(&speller);
	/* The row is one of the owner's assembly, so that must be defined here. */
	bool is_own =
		speller.context && (!(flags & INSTANCE_HAS_OWNER) || is_defined_here(speller.in));

	if (flags & INSTANCE_HAS_OWNER)
		spell_type(&speller, speller.context);
	uint32_t row = take_compressed(&speller.in);

	if (speller.in.failed || !is_own || flags & INSTANCE_BY_REFERENCE)
		return NULL;
	return spell_definition(metadata, row, owner.bytes);
}

void skip_instance(struct cursor *signature)
{
	struct speller speller = { .in = *signature, .out = &(struct buffer){ 0 } };
	uint32_t flags = take_compressed(&speller.in);

	if (flags & ~(uint32_t)(INSTANCE_STUBS | INSTANCE_HAS_ARGUMENTS | INSTANCE_BY_REFERENCE |
				INSTANCE_HAS_OWNER | INSTANCE_IN_MODULE))
		speller.in = (struct cursor){ .failed = true };
	if (flags & INSTANCE_IN_MODULE)
		take_module(&speller);
	if (flags & INSTANCE_HAS_OWNER)
		spell_type(&speller, NULL);
	take_compressed(&speller.in);
	if (flags & INSTANCE_HAS_ARGUMENTS)
		spell_list(&speller, take_compressed(&speller.in), "", "");
	*signature = speller.in;
}
