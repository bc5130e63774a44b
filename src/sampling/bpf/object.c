#include "sampling/bpf/object.h"

#include "base/log.h"

/* The end of a verifier's log has the cause. */
__attribute__((format(printf, 2, 0))) static int log_message(enum libbpf_print_level level,
							     const char *format, va_list arguments)
{
	enum {
		LOGGED_BYTES = 700
	};
	auto_free char *text = NULL;
	int length = level == LIBBPF_WARN ? vasprintf(&text, format, arguments) : -1;

	if (length >= 0)
		log_debug("%s", text + (length > LOGGED_BYTES ? length - LOGGED_BYTES : 0));
	return 0;
}

struct bpf_object *open_bpf_object(const char *start, const char *end)
{
	libbpf_set_print(log_message);
	return bpf_object__open_mem(start, (size_t)(end - start), NULL);
}
