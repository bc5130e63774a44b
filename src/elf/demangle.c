#include "elf/demangle.h"

#include "base/text.h"
#include "elf/symbol_name.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* A short name can expand without bound, and a long one recurses deeply. */
enum {
	MAX_MANGLED = 4 * KIB,
	MAX_DEMANGLED = 64 * KIB,
};

struct output {
	struct buffer *text;
	size_t start;
	jmp_buf too_long;
};

typedef int demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

static void emit(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	/* The callback demanglers keep their state on the stack, so leaving them leaks nothing. */
	if (output->text->length - output->start > MAX_DEMANGLED)
		longjmp(output->too_long, 1);
	if (length) /* Rust's empty identifier comes as NULL */
		buffer_append(output->text, piece, length);
}

static bool attempt(demangler *run, int options, const char *mangled, struct buffer *out)
{
	struct output output = { .text = out, .start = out->length };

	if (!setjmp(output.too_long))
		if (run(mangled, options, emit, &output))
			return true;
	buffer_truncate(out, output.start);
	return false;
}

static void demangle_with(struct buffer *out, const char *name, int rust_options, int cpp_options)
{
	size_t length = strcspn(name, "@");

	if (symbol_is_mangled(name) && length <= MAX_MANGLED) {
		auto_free char *mangled = xstrndup(name, length);
		char *lto_suffix = strstr(mangled, ".llvm.");

		if (lto_suffix)
			*lto_suffix = '\0';
		/* Rust first: its older names are valid C++ ones too. */
		if ((symbol_is_rust(mangled) &&
		     attempt(rust_demangle_callback, rust_options, mangled, out)) ||
		    attempt(cplus_demangle_v3_callback,
			    cpp_options | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, mangled, out))
			name += length;
	}
	buffer_add(out, name);
}

void demangle(struct buffer *out, const char *name)
{
	demangle_with(out, name, 0, 0);
}

void demangle_fully(struct buffer *out, const char *name)
{
	demangle_with(out, name, DMGL_VERBOSE, DMGL_PARAMS | DMGL_RET_DROP);
}
