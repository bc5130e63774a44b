/* The catalogues, and heattop in their languages. */
#include "tests/support/screen.h"

#include <locale.h>

static const char *const languages[] = { "de", "ja" };

/* Returns the start of a command that runs heattop in that language, with a decimal comma. */
static const char *in_language(const char *language)
{
	shell("mkdir -p locales catalogues/%s/LC_MESSAGES && msgfmt $PROGRAMS/../../po/%s.po -o catalogues/%s/LC_MESSAGES/heattop.mo",
	      language, language, language);
	shell("[ -d locales/de_DE.UTF-8 ] || localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8");
	return format(
		"env LOCPATH=locales LC_ALL=de_DE.UTF-8 LANGUAGE=%s HEATTOP_LOCALEDIR=catalogues $HEATTOP",
		language);
}

#define need_locales()                                                                           \
	skip_unless(has_program("msgfmt") && access("/usr/share/i18n/locales/de_DE", R_OK) == 0, \
		    "it needs gettext and the sources of locales")

static void test_the_catalogues_are_complete(void **state)
{
	skip_without("xgettext");
	shell("cd $PROGRAMS/../.. && xgettext -k_ -kN_ --from-code=UTF-8 -f po/POTFILES.in -o \"$OLDPWD/now.pot\"");
	shell("msgcmp --use-untranslated $PROGRAMS/../../po/heattop.pot now.pot");
	for (size_t i = 0; i < COUNT_OF(languages); i++)
		shell("cp $PROGRAMS/../../po/%s.po a.po && msgcmp a.po now.pot && msgfmt --check a.po && grep -q -i machine-translated a.po",
		      languages[i]);
}

static void test_text_is_translated_and_machine_formats_are_not(void **state)
{
	need_sampling();
	need_locales();
	build("shares", "shares", "-s");
	const char *german = in_language("de");

	report("-g -F 1000000 --record out.data -p %d", start("./shares"));
	assert_matches(attempt("%s --hierachy", german).err, "meinten Sie --hierarchy");
	assert_matches(shell("%s -i out.data", german), "Kerne(.*\n)*# ! .*Debug-Datei");
	for (size_t i = 0; i < COUNT_OF(languages); i++)
		shell("%s -i out.data --baseline out.data --dsos shares --format summary | LC_ALL=C.UTF-8 wc -lL | awk '{ exit !($1 > 5 && $1 <= 40 && $2 <= 100) }'",
		      in_language(languages[i]));
	assert_string_equal(shell("%s -i out.data -g --format json", german),
			    shell("$HEATTOP -i out.data -g --format json"));
	assert_string_equal(shell("%s -i out.data --format pprof | cksum", german),
			    shell("$HEATTOP -i out.data --format pprof | cksum"));
	assert_matches(shell("%s -F 1000000 --format json -- true", german),
		       "\"Sampling at [0-9]+ Hz");
}

/* The column at which `word` starts, in the first line that has it. */
static int column_of(const char *text, const char *word)
{
	const char *at = strstr(text, word), *line = at;

	assert_non_null(at);
	while (line > text && line[-1] != '\n')
		line--;
	return text_width(format("%.*s", (int)(at - line), line));
}

static void test_columns_line_up_in_japanese(void **state)
{
	need_screen();
	need_locales();
	build("shares", "shares", "");
	shell("mv shares 計測対象");
	const char *japanese = in_language("ja");
	pid_t pid = start("./計測対象");

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	const char *text = shell("%s -n --duration 0.3 -p %d", japanese, pid);

	assert_int_equal(column_of(text, "シンボル"), column_of(text, "[.] half"));
	screen_open(120, 30, "%s -F 1000000 -p %d", japanese, pid);
	text = shows("half", NULL);
	assert_int_equal(column_of(text, "シンボル"), column_of(text, "[.] half"));
	press("P C-u saved.json Enter");
	await("grep -q 'Sampling at' saved.json");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_catalogues_are_complete),
		TEST(test_text_is_translated_and_machine_formats_are_not),
		TEST(test_columns_line_up_in_japanese),
	};

	return RUN_TESTS(tests);
}
