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
	LANGUAGES
};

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
