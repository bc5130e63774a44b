/* Where the recorder sends its profiles, as the options gave it. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

struct push_settings {
	const char *url;          /* NULL for no pushing */
	const char *headers_path; /* or NULL */
	string_vec labels;        /* each as it was typed */
	uint64_t every;
};
