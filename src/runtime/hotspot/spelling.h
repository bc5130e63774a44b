/* Turns the JVM's internal names into those that Java's own tools show. */
#pragma once

#include "base/buffer.h"

/* In the JVM's forms, such as "java/util/Map", "get" and "(Ljava/lang/Object;)V". */
struct method_names {
	const char *class, *method, *signature;
	const char *source; /* a file's name without a directory, or "" */
};

enum method_spelling {
	SPELL_PLAINLY,    /* java.util.Map.get */
	SPELL_OVERLOAD,   /* java.util.Map.get(Object) */
	SPELL_LIKE_A_MAP, /* void java.util.Map.get(java.lang.Object), as in a JVM's perf map */
};

void spell_method(struct buffer *out, const struct method_names *names,
		  enum method_spelling spelling);

/* The source file below its package's directories. It is empty if the class names none. */
void spell_source_path(struct buffer *out, const struct method_names *names);
