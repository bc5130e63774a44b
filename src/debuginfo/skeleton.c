#include "debuginfo/skeleton.h"

#include <dwarf.h>

/* GNU's extension of DWARF 4 has its own name for each attribute. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned standard, unsigned gnu,
			       Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, standard, attribute) ? attribute : dwarf_attr(die, gnu, attribute);
}

static uint64_t number_in(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

bool skeleton_read(struct skeleton *skeleton, Dwarf_Die *unit, const struct dwarf_parts *parts)
{
	Dwarf_Attribute attribute;

	*skeleton = (struct skeleton){ 0 };
	skeleton->name =
		dwarf_formstring(either(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	if (!skeleton->name ||
	    dwarf_cu_info(unit->cu, &skeleton->version, NULL, NULL, NULL, &skeleton->id,
			  &skeleton->address_size, &skeleton->offset_size) != 0)
		return false;
	skeleton->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	dwarf_formaddr(dwarf_attr(unit, DW_AT_low_pc, &attribute), &skeleton->base_address);
	skeleton->addresses = cursor_from(
		parts->of[DEBUG_ADDR],
		number_in(either(unit, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute)));
	skeleton->ranges = cursor_from(
		parts->of[skeleton->version < 5 ? DEBUG_RANGES : DEBUG_RNGLISTS],
		number_in(either(unit, DW_AT_rnglists_base, DW_AT_GNU_ranges_base, &attribute)));
	return true;
}

static uint64_t read_address(const struct skeleton *skeleton, struct cursor *in)
{
	return cursor_word(in, skeleton->address_size);
}

static uint64_t address_at(const struct skeleton *skeleton, uint64_t index)
{
	struct cursor in = cursor_from(skeleton->addresses, index * skeleton->address_size);

	return read_address(skeleton, &in);
}

static uint64_t read_indexed_address(const struct skeleton *skeleton, struct cursor *in)
{
	return address_at(skeleton, cursor_uleb128(in));
}

/* In DWARF 4 a list has pairs of offsets. A first one of all ones makes the second the new base. */
static void list_version_4(const struct skeleton *skeleton, struct cursor in,
			   struct range_sink sink)
{
	uint64_t all_ones = skeleton->address_size == 4 ? UINT32_MAX : UINT64_MAX;

	for (uint64_t base = skeleton->base_address;;) {
		uint64_t start = read_address(skeleton, &in), end = read_address(skeleton, &in);

		if (!start && !end)
			return;
		if (start == all_ones)
			base = end;
		else
			sink.take(sink.context, base + start, base + end);
	}
}

static void list_version_5(const struct skeleton *skeleton, struct cursor in,
			   struct range_sink sink)
{
	for (uint64_t base = skeleton->base_address, start, end;;) {
		switch (cursor_u8(&in)) {
		case DW_RLE_base_addressx:
			base = read_indexed_address(skeleton, &in);
			continue;
		case DW_RLE_base_address:
			base = read_address(skeleton, &in);
			continue;
		case DW_RLE_offset_pair:
			start = base + cursor_uleb128(&in);
			end = base + cursor_uleb128(&in);
			break;
		case DW_RLE_startx_endx:
			start = read_indexed_address(skeleton, &in);
			end = read_indexed_address(skeleton, &in);
			break;
		case DW_RLE_startx_length:
			start = read_indexed_address(skeleton, &in);
			end = start + cursor_uleb128(&in);
			break;
		case DW_RLE_start_end:
			start = read_address(skeleton, &in);
			end = read_address(skeleton, &in);
			break;
		case DW_RLE_start_length:
			start = read_address(skeleton, &in);
			end = start + cursor_uleb128(&in);
			break;
		default:
			return;
		}
		sink.take(sink.context, start, end);
	}
}

static struct cursor find_list(const struct skeleton *skeleton, const struct split_unit *unit,
			       const Dwarf_Attribute *attribute)
{
	struct cursor info = unit->parts.of[DEBUG_INFO], own = unit->parts.of[DEBUG_RNGLISTS];
	/* dwarf_formudata() would look for the section that an offset is into, and fail. */
	struct cursor value = cursor_from(info, (uint64_t)(attribute->valp - info.at));

	if (attribute->form != DW_FORM_rnglistx)
		return cursor_from(skeleton->version < 5 ? skeleton->ranges : own,
				   cursor_word(&value, skeleton->offset_size));
	/* A table of offsets follows the header. Before version 11, gcc left it with the skeleton.
	 */
	struct cursor table = own.left ? cursor_from(own, skeleton->offset_size == 4 ? 12 : 20)
				       : skeleton->ranges;
	struct cursor entry = cursor_from(table, cursor_uleb128(&value) * skeleton->offset_size);
	uint64_t offset = cursor_word(&entry, skeleton->offset_size);

	return entry.failed ? entry : cursor_from(table, offset);
}

static bool is_indexed(const Dwarf_Attribute *attribute)
{
	return attribute->form == DW_FORM_GNU_addr_index || attribute->form == DW_FORM_addrx ||
	       (attribute->form >= DW_FORM_addrx1 && attribute->form <= DW_FORM_addrx4);
}

void skeleton_list_ranges(const struct skeleton *skeleton, const struct split_unit *unit,
			  Dwarf_Die *die, struct range_sink sink)
{
	Dwarf_Attribute low, high, list;

	if (dwarf_attr(die, DW_AT_low_pc, &low) && dwarf_attr(die, DW_AT_high_pc, &high) &&
	    is_indexed(&low)) {
		uint64_t start = address_at(skeleton, number_in(&low)), end = number_in(&high);

		sink.take(sink.context, start,
			  is_indexed(&high) ? address_at(skeleton, end) : start + end);
	} else if (dwarf_attr(die, DW_AT_ranges, &list)) {
		(skeleton->version < 5 ? list_version_4 : list_version_5)(
			skeleton, find_list(skeleton, unit, &list), sink);
	}
}

uint64_t skeleton_address(const struct skeleton *skeleton, Dwarf_Attribute *attribute)
{
	return is_indexed(attribute) ? address_at(skeleton, number_in(attribute)) : 0;
}
