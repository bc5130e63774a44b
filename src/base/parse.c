#include "base/parse.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

struct unit {
	const char *names; /* each between spaces */
	uint64_t scale;
};

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static int hex_digit(char character)
{
	char lower = (char)(character | 0x20);

	if (character >= '0' && character <= '9')
		return character - '0';
	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool scan_hex(const char **text, uint64_t *value)
{
	const char *at = *text;
	uint64_t sum = 0;

	if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	if (hex_digit(*at) < 0)
		return false;
	for (int digit; (digit = hex_digit(*at)) >= 0; at++) {
		if (sum >> 60)
			return false;
		sum = sum << 4 | (uint64_t)digit;
	}
	*text = at;
	*value = sum;
	return true;
}

bool parse_unsigned(const char *text, uint64_t *value)
{
	char *end;

	text = skip_spaces(text);
	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return !errno && !*skip_spaces(end);
}

static bool scan_decimal(const char **text, double *value)
{
	const char *at = skip_spaces(*text);
	double digits = 0, divisor = 1;
	bool any = false;

	for (; isdigit((unsigned char)*at); at++, any = true)
		digits = digits * 10 + (*at - '0');
	if (*at == ',' && digits > 0 && strspn(at + 1, "0123456789") == 3)
		return false;
	if (*at == '.' || *at == ',') {
		for (at++; isdigit((unsigned char)*at); at++, any = true) {
			digits = digits * 10 + (*at - '0');
			divisor *= 10;
		}
	}
	*value = digits / divisor;
	*text = skip_spaces(at);
	return any && *value < 1e19;
}

bool parse_decimal(const char *text, double *value)
{
	return scan_decimal(&text, value) && !*text;
}

static bool parse_scaled(const char *text, const struct unit *units, double *value)
{
	if (!scan_decimal(&text, value))
		return false;
	auto_free char *suffix = xstrdup(text);
	auto_free char *word = xasprintf(" %s ", text_trim(suffix));

	for (; units->names; units++) {
		if (strcasestr(units->names, word)) {
			*value *= (double)units->scale;
			return *value < 4e18;
		}
	}
	return false;
}

static bool parse_rounded(const char *text, const struct unit *units, uint64_t *rounded)
{
	double value;

	if (!parse_scaled(text, units, &value))
		return false;
	*rounded = (uint64_t)(2 * value + 1) / 2;
	return true;
}

bool parse_duration(const char *text, uint64_t *nanoseconds)
{
	static const struct unit units[] = {
		{ "  s sec secs second seconds ", SECOND },
		{ " ms msec ", MILLISECOND },
		{ " m min mins minute minutes ", MINUTE },
		{ " h hour hours ", HOUR },
		{ " d day days ", DAY },
		{ " w week weeks ", 7 * DAY },
		{ 0 },
	};

	return parse_rounded(text, units, nanoseconds);
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "  b ", 1 },
		{ " k kb kib ", KIB },
		{ " m mb mib ", MIB },
		{ " g gb gib ", KIB * MIB },
		{ 0 },
	};

	return parse_rounded(text, units, bytes);
}

bool parse_count(const char *text, uint64_t *count)
{
	static const struct unit units[] = {
		{ "  hz ", 1 }, { " k khz ", 1000 }, { " m ", 1000000 }, { " g ", 1000000000 },
		{ 0 },
	};
	double value;

	if (!parse_scaled(text, units, &value))
		return false;
	*count = (uint64_t)(value + 1e-6);
	return value - (double)*count < 1e-6;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static bool add_range(char *range, int limit, int_vec *numbers)
{
	const char *low = strsep(&range, "-");
	uint64_t first, last;

	if (!parse_unsigned(low, &first) || !parse_unsigned(range ? range : low, &last) ||
	    first > last || last >= (uint64_t)limit)
		return false;
	for (uint64_t number = first; number <= last; number++)
		vec_push(numbers, (int)number);
	return true;
}

bool parse_ranges(const char *text, int limit, int_vec *numbers)
{
	CLEANUP(string_vec_free) string_vec ranges = { 0 };
	size_t unique = 0;

	/* A space separates numbers as a comma does, unless there is a range that it could pad. */
	split_list(text, strchr(text, '-') ? "," : ", \t\n", &ranges);
	vec_foreach(range, &ranges)
		if (!add_range(*range, limit, numbers))
			return false;
	vec_sort(numbers, compare_numbers);
	vec_foreach(number, numbers)
		if (!unique || numbers->items[unique - 1] != *number)
			numbers->items[unique++] = *number;
	numbers->count = unique;
	return ranges.count > 0;
}

static void add_piece(const char *start, size_t length, string_vec *pieces)
{
	auto_free char *piece = xstrndup(start, length);
	const char *trimmed = text_trim(piece);

	if (*trimmed)
		vec_push(pieces, xstrdup(trimmed));
}

void split_list(const char *text, const char *separators, string_vec *pieces)
{
	while (*text) {
		size_t length = strcspn(text, separators);

		add_piece(text, length, pieces);
		text += length + (text[length] != '\0');
	}
}

size_t sign_length(const char *name, const char *at)
{
	const char *sign = text_after(at, "operator");

	if (sign && (at == name || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')))
		return (size_t)(sign - at) + (text_after(sign, ",(") ? 1 : strspn(sign, "<>-="));
	return text_after(at, "->") ? 2 : 0;
}

void split_names(const char *names, string_vec *pieces)
{
	const char *start = names, *text = names;

	for (int depth = 0; *text; text++) {
		size_t sign = sign_length(names, text);

		if (sign) {
			text += sign - 1;
		} else if (strchr("<([", *text)) {
			depth++;
		} else if (strchr(">)]", *text) && depth) {
			depth--;
		} else if (*text == ',' && !depth) {
			add_piece(start, (size_t)(text - start), pieces);
			start = text + 1;
		}
	}
	add_piece(start, strlen(start), pieces);
}
