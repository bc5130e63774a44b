/* Follows the links of the README and the manual. */
#include "tests/support/support.h"

#include "os/file.h"

#include <ctype.h>

/* A page with spaces in place of its fenced blocks. */
static char *prose_of(const char *path)
{
	char *text = (char *)keep(file_text("%s", path));

	for (char *fence = text, *end; (fence = strstr(fence, "```")); fence = end) {
		end = strstr(fence + strlen("```"), "```");
		if (!end)
			give_up("%s has a block without an end", path);
		end += strlen("```");
		memset(fence, ' ', (size_t)(end - fence));
	}
	return text;
}

/* As GitHub makes them from headings. */
static bool has_anchor(const char *path, const char *anchor)
{
	for (char *rest = prose_of(path); rest;) {
		char *line = strsep(&rest, "\n"), *end = line;
		size_t level = strspn(line, "#");

		if (!level || line[level] != ' ')
			continue;
		for (const char *at = line + level + 1; *at; at++)
			if (isalnum((unsigned char)*at) || strchr(" -_", *at))
				*end++ = (char)(*at == ' ' ? '-' : tolower((unsigned char)*at));
		*end = '\0';
		if (text_equal(line, anchor))
			return true;
	}
	return false;
}

static bool resolves(const char *page, const char *link)
{
	int directory = (int)(text_base_name(page) - page), name = (int)strcspn(link, "#");
	const char *path = name ? format("%.*s%.*s", directory, page, name, link) : page;

	return access(path, F_OK) == 0 && (!link[name] || has_anchor(path, link + name + 1));
}

static void test_every_link_leads_to_a_page_and_its_heading(void **state)
{
	char *pages = (char *)shell("find %s %s -name '*.md'", source_path("README.md"),
				    source_path("docs"));
	const char *broken = "";
	size_t count = 0;

	for (const char *page; (page = strsep(&pages, "\n")) && *page;) {
		for (const char *at = prose_of(page); (at = strstr(at, "]("));) {
			at += strlen("](");
			const char *link = format("%.*s", (int)strcspn(at, ")"), at);

			count++;
			if (!strstr(link, "://") && !resolves(page, link))
				broken = format("%s%s: %s\n", broken, page, link);
		}
	}
	if (*broken)
		give_up("these links lead nowhere:\n%s", broken);
	assert_between(count, 100, 10000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_link_leads_to_a_page_and_its_heading),
	};

	return RUN_TESTS(tests);
}
