/* The language that a frame's function is written in, and how its runtime was running it. */
#pragma once

enum code_language {
	LANGUAGE_NATIVE,
	LANGUAGE_KERNEL,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_DOTNET,
	LANGUAGE_PYTHON,
	LANGUAGE_RUBY,
	LANGUAGE_PHP,
	LANGUAGE_OTHER, /* code that any other runtime has generated */
	LANGUAGES
};

/* As the sort key spells it. */
static inline const char *language_name(enum code_language language)
{
	static const char *const names[LANGUAGES] = {
		[LANGUAGE_NATIVE] = "native", [LANGUAGE_KERNEL] = "kernel",
		[LANGUAGE_JAVA] = "java",     [LANGUAGE_JAVASCRIPT] = "javascript",
		[LANGUAGE_DOTNET] = "dotnet", [LANGUAGE_PYTHON] = "python",
		[LANGUAGE_RUBY] = "ruby",     [LANGUAGE_PHP] = "php",
		[LANGUAGE_OTHER] = "other",
	};

	return names[language];
}

/* Each runtime has its own names for these. */
enum tier {
	TIER_UNKNOWN,
	TIER_INTERPRETED,
	TIER_BASELINE, /* C1, Sparkplug */
	TIER_MIDDLE,   /* Maglev */
	TIER_OPTIMISED,
	TIER_WRAPPER, /* the code that calls a method which is written in C */
	TIERS
};
