#include "debuginfo/shared_link.h"

/* Both ends of a link have this section, and its flag says which is which. */
static bool read_supplement(const struct elf_file *file, bool is_shared, struct shared_link *link)
{
	struct elf_section section;

	if (!elf_file_section(file, ".debug_sup", &section))
		return false;
	struct cursor in = elf_section_bytes(&section);

	cursor_u16(&in); /* its version */
	bool says_shared = cursor_u8(&in);

	*link = (struct shared_link){ cursor_string(&in) };
	uint64_t size = cursor_uleb128(&in);
	const void *checksum = cursor_take(&in, size);

	if (checksum)
		link->id = build_id_of(checksum, size);
	return says_shared == is_shared;
}

bool shared_link_read(const struct elf_file *file, struct shared_link *link)
{
	struct elf_section section;

	if (!elf_file_section(file, ".gnu_debugaltlink", &section))
		return read_supplement(file, false, link);
	struct cursor in = elf_section_bytes(&section);

	*link = (struct shared_link){ cursor_string(&in) };
	if (in.left)
		link->id = build_id_of(in.at, in.left);
	return true;
}

struct build_id shared_file_id(const struct elf_file *file)
{
	struct shared_link link;

	return read_supplement(file, true, &link) ? link.id : elf_file_build_id(file);
}
