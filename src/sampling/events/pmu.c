#include "sampling/events/pmu.h"

#include "base/i18n.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (text_equal(name, "config"))
		return &attr->config;
	if (text_equal(name, "config1"))
		return &attr->config1;
	return text_equal(name, "config2") ? &attr->config2 : NULL;
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" names. */
static bool apply_format(char *format, uint64_t value, struct perf_event_attr *attr)
{
	CLEANUP(int_vec_free) int_vec bits = { 0 };
	__u64 *field = config_field(attr, strsep(&format, ":"));

	if (!field || !format || !parse_ranges(format, 64, &bits))
		return false;
	vec_foreach(bit, &bits) {
		*field = (*field & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return value == 0;
}

static bool apply_term(const struct host *host, const char *pmu, char *term,
		       struct event_spec *event, struct error *error)
{
	struct perf_event_attr *attr = &event->attr;
	const char *name = text_trim(strsep(&term, "="));
	__u64 *field = config_field(attr, name);
	uint64_t value = 1;

	if (term && text_equal(name, "name")) {
		snprintf(event->name, sizeof event->name, "%s", text_trim(term));
		return true;
	}
	if (term && !parse_unsigned(term, &value))
		return fail_usage(error, _("in event %s, the value of %s is not a number"),
				  event->name, name);
	if (text_equal(name, "period") || text_equal(name, "freq")) {
		attr->freq = text_equal(name, "freq");
		field = &attr->sample_period;
	}
	if (field) {
		*field = value;
		return true;
	}
	auto_free char *format =
		pmu ? file_text(PMU_DIRECTORY "/%s/format/%s", host->sys, pmu, name) : NULL;

	if (!format)
		return fail_usage(error, _("in event %s, the term '%s' is unknown"), event->name,
				  name);
	return apply_format(format, value, attr) ||
	       fail_usage(error, _("in event %s, the value of %s does not fit its bits"),
			  event->name, name);
}

/* Appends the terms, with the name of one of the PMU's events replaced by its own. */
static void expand_terms(const struct host *host, const char *pmu, const char *terms,
			 string_vec *expanded)
{
	CLEANUP(string_vec_free) string_vec given = { 0 };

	split_list(terms, ",", &given);
	vec_foreach(term, &given) {
		auto_free char *meaning =
			pmu ? file_text(PMU_DIRECTORY "/%s/events/%s", host->sys, pmu, *term)
			    : NULL;

		split_list(meaning ? meaning : *term, ",", expanded);
	}
}

bool pmu_apply_terms(const struct host *host, const char *pmu, const char *terms,
		     struct event_spec *event, struct error *error)
{
	CLEANUP(string_vec_free) string_vec expanded = { 0 };

	if (pmu) {
		auto_free char *text = file_text(PMU_DIRECTORY "/%s/type", host->sys, pmu);
		uint64_t type;

		if (!text || !parse_unsigned(text, &type))
			return fail_usage(
				error,
				_("this machine has no PMU named '%s'; heattop --list-events shows what opens here"),
				pmu);
		event->attr.type = (uint32_t)type;
	}
	expand_terms(host, pmu, terms, &expanded);
	vec_foreach(term, &expanded)
		if (!apply_term(host, pmu, *term, event, error))
			return false;
	return true;
}

char *pmu_with_event(const struct host *host, const char *name)
{
	CLEANUP(string_vec_free) string_vec pmus = { 0 };

	file_list(&pmus, PMU_DIRECTORY, host->sys);
	vec_foreach(pmu, &pmus) {
		auto_free char *terms =
			file_text(PMU_DIRECTORY "/%s/events/%s", host->sys, *pmu, name);

		if (terms)
			return xstrdup(*pmu);
	}
	return NULL;
}

void pmu_event_names(const struct host *host, string_vec *names)
{
	CLEANUP(string_vec_free) string_vec pmus = { 0 };

	file_list(&pmus, PMU_DIRECTORY, host->sys);
	vec_foreach(pmu, &pmus) {
		CLEANUP(string_vec_free) string_vec events = { 0 };

		file_list(&events, PMU_DIRECTORY "/%s/events", host->sys, *pmu);
		vec_foreach(event, &events)
			if (!strchr(*event, '.')) /* not its .unit or .scale */
				vec_push(names, xasprintf("%s/%s/", *pmu, *event));
	}
}
