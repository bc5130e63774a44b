#include "runtime/script_frame.h"

#include "base/hash.h"
#include "base/mem.h"

struct script_function *script_function_create_at(const char *name, const char *file,
						  const char *place)
{
	size_t name_size = strlen(name) + 1, file_size = strlen(file) + 1,
	       place_size = strlen(place) + 1;
	struct script_function *function =
		xmalloc(sizeof *function + name_size + file_size + place_size);
	char *strings = (char *)(function + 1);

	function->hash =
		hash_mix(hash_mix(hash_string(name), hash_string(file)), hash_string(place));
	function->name = memcpy(strings, name, name_size);
	function->file = memcpy(strings + name_size, file, file_size);
	function->place = memcpy(strings + name_size + file_size, place, place_size);
	return function;
}
