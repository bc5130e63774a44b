#include "runtime/roles/roles.h"

#include "base/text.h"
#include "runtime/roles/table.h"
#include "runtime/runtimes.h"
#include "runtime/vm/reader.h"

extern const struct role_table hotspot_roles, v8_roles, dotnet_roles, python_roles, ruby_roles,
	php_roles;

static const struct role_table *const tables[] = { &hotspot_roles, &v8_roles,   &dotnet_roles,
						   &python_roles,  &ruby_roles, &php_roles };

const char *const bundled_libraries[] = {
	"deflate",        "inflate",  "longest_match", "fill_window", "_tr_",
	"compress_block", "adler32",  "crc32_z",       "BZ2_",        "lzma_",
	"ZSTD_",          "sqlite3",  "SSL_",          "EVP_",        "ossl_",
	"XML_",           "PyExpat_", "php_pcre2_",    "_pcre2_",     NULL
};

static const struct role_table *table_of(const struct runtime *runtime)
{
	static const struct role_rule all_its_own[] = { { ROLE_RUNTIME } };
	static const struct role_table other = { NULL, LANGUAGE_OTHER, all_its_own };

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		if (tables[i]->runtime == runtime)
			return tables[i];
	return &other;
}

static bool matches(const char *name, const char *pattern)
{
	return *pattern == '*' ? strstr(name, pattern + 1) : text_after(name, pattern);
}

static enum role apply_rules(const struct role_rule *rule, const char *name)
{
	for (; rule->patterns; rule++)
		for (const char *const *pattern = rule->patterns; *pattern; pattern++)
			if (matches(name, *pattern))
				return rule->role;
	return rule->role;
}

static enum role role_of_file(const char *name)
{
	enum role role = ROLE_NONE;

	for (size_t i = 0; i < COUNT_OF(tables) && !role; i++)
		if (tables[i]->files)
			role = apply_rules(tables[i]->files, name);
	return role;
}

enum role role_of_native(const struct dso *dso, const char *name)
{
	const struct runtime *runtime = runtime_defined_by(dso);

	if (!runtime)
		return role_of_file(dso_name(dso));
	return name ? apply_rules(table_of(runtime)->native, name) : ROLE_EITHER;
}

enum role role_of_announced(const struct runtime *runtime, const char *name)
{
	const struct role_rule *rules = table_of(runtime)->announced;

	return rules ? apply_rules(rules, name) : ROLE_SCRIPT;
}

enum code_language runtime_language(const struct runtime *runtime)
{
	return table_of(runtime)->language;
}

const char *runtime_tier_name(const struct runtime *runtime, enum tier tier)
{
	const char *name =
		runtime->reader && tier < TIERS ? runtime->reader->tier_names[tier] : NULL;

	return name ? name : "";
}

const char *const *runtime_source_folders(const struct runtime *runtime)
{
	return table_of(runtime)->source_folders;
}
