#include "tests/support/pyroscope.h"

const char *pyroscope_start(const char *answers, const char *arguments)
{
	setenv("no_proxy", "*", true);
	pyroscope_answer(answers);
	start("python3 \"$PROGRAMS/pyroscope.py\" %s", arguments);
	return format("127.0.0.1:%s", shell("cat port"));
}

void pyroscope_answer(const char *answers)
{
	write_file("answers.new", answers);
	assert_int_equal(rename("answers.new", "answers"), 0);
}

const char *pyroscope_statuses(void)
{
	return shell("cut -d ' ' -f 1 requests | xargs printf '%%s ' | head -c -1");
}

const char *pyroscope_pprof(const char *options)
{
	return shell("HOME=$PWD go tool pprof -symbolize=none %s "
		     "$(awk '$1 == 200 { print $2 \".pb.gz\" }' requests)",
		     options);
}
