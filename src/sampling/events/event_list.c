#include "sampling/events/event_list.h"

#include "base/i18n.h"
#include "base/nearest.h"
#include "base/parse.h"
#include "base/text.h"
#include "sampling/events/pmu.h"
#include "sampling/events/tracepoint.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <strings.h>

#define MODIFIERS "ukhGHpP"

static const struct {
	const char *name, *alias;
	uint32_t type, config;
} generic_events[] = {
#define HARDWARE(name, alias, id)                                   \
	{                                                           \
		name, alias, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define SOFTWARE(name, alias, id)                                   \
	{                                                           \
		name, alias, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
	HARDWARE("cycles", "cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", "", INSTRUCTIONS),
	HARDWARE("cache-references", "", CACHE_REFERENCES),
	HARDWARE("cache-misses", "", CACHE_MISSES),
	HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", "", BRANCH_MISSES),
	HARDWARE("bus-cycles", "", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", "", REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", "", CPU_CLOCK),
	SOFTWARE("task-clock", "", TASK_CLOCK),
	SOFTWARE("page-faults", "faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", "", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", "", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
	SOFTWARE("alignment-faults", "", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", "", EMULATION_FAULTS),
	SOFTWARE("cgroup-switches", "", CGROUP_SWITCHES),
};

/* A cache event is CACHE-ACCESS. Each table is in the order of the kernel's numbers. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",      "branch",    "node" };
static const char *const accesses[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

enum {
	CACHE_EVENTS = COUNT_OF(caches) * COUNT_OF(accesses) * 2
};

static char *cache_event(size_t index, uint64_t *config)
{
	size_t miss = index % 2, access = index / 2 % COUNT_OF(accesses);
	size_t cache = index / 2 / COUNT_OF(accesses);

	*config = cache | access << 8 | miss << 16;
	return xasprintf("%s-%s", caches[cache], accesses[access][miss]);
}

static bool select_event(struct perf_event_attr *attr, uint32_t type, uint64_t config)
{
	attr->type = type;
	attr->config = config;
	return true;
}

static bool find_generic(const char *name, struct perf_event_attr *attr)
{
	const char *digits = name + 1;
	uint64_t config;

	for (size_t i = 0; *name && i < COUNT_OF(generic_events); i++)
		if (strcasecmp(name, generic_events[i].name) == 0 ||
		    strcasecmp(name, generic_events[i].alias) == 0)
			return select_event(attr, generic_events[i].type, generic_events[i].config);
	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		auto_free char *candidate = cache_event(i, &config);

		if (strcasecmp(name, candidate) == 0)
			return select_event(attr, PERF_TYPE_HW_CACHE, config);
	}
	return name[0] == 'r' && scan_hex(&digits, &config) && !*digits &&
	       select_event(attr, PERF_TYPE_RAW, config);
}

static bool consists_of(const char *text, const char *letters)
{
	return text[strspn(text, letters)] == '\0';
}

static bool apply_modifiers(const char *letters, struct event_spec *event, struct error *error)
{
	struct perf_event_attr *attr = &event->attr;
	unsigned precision = 0;

	if (!letters)
		return true;
	for (const char *letter = letters; *letter; letter++)
		precision += *letter == 'p';
	if (!consists_of(letters, MODIFIERS) || precision > 3)
		return fail_usage(
			error,
			_("event %s has a bad modifier; use u, k, h, G, H, P, or up to three p"),
			event->name);
	attr->precise_ip = precision;
	event->most_precise = strchr(letters, 'P');
	event->levels_given = strpbrk(letters, "ukh");
	event->guests_given = strpbrk(letters, "GH");
	attr->exclude_user = event->levels_given && !strchr(letters, 'u');
	attr->exclude_kernel = event->levels_given && !strchr(letters, 'k');
	attr->exclude_hv = event->levels_given && !strchr(letters, 'h');
	attr->exclude_guest = event->guests_given && !strchr(letters, 'G');
	attr->exclude_host = event->guests_given && !strchr(letters, 'H');
	return true;
}

/* ADDRESS[/LENGTH][:rwx][:MODIFIERS] */
static bool parse_breakpoint(char *rest, struct event_spec *event, struct error *error)
{
	struct perf_event_attr *attr = &event->attr;
	char *length_text = strsep(&rest, ":");
	const char *address_text = strsep(&length_text, "/"), *access = "rw";
	uint64_t address, length = 0;

	if (rest && strchr("rwx", *rest))
		access = strsep(&rest, ":");
	if (!address_text || !parse_unsigned(address_text, &address) || !*access ||
	    !consists_of(access, "rwx") || (length_text && !parse_unsigned(length_text, &length)))
		return fail_usage(error, _("bad breakpoint %s; write mem:0xADDRESS[/LENGTH][:rwx]"),
				  event->name);
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_addr = address;
	attr->bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
			(strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
			(strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	attr->bp_len = length ? length : strchr(access, 'x') ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	return apply_modifiers(rest, event, error);
}

static bool refuse_name(const struct host *host, const char *name, struct error *error)
{
	CLEANUP(string_vec_free) string_vec names = { 0 };
	struct nearest nearest = { name };

	event_names(host, &names, &names);
	vec_foreach(known, &names)
		nearest_consider(&nearest, *known);
	for (size_t i = 0; i < COUNT_OF(generic_events); i++)
		nearest_consider(&nearest, generic_events[i].alias);
	if (*nearest.best)
		return fail_usage(error, _("unknown event '%s'; did you mean %s?"), name,
				  nearest.best);
	return fail_usage(error,
			  _("unknown event '%s'; heattop --list-events shows those that open here"),
			  name);
}

static bool find_tracepoint(const struct host *host, const char *system, const char *name,
			    struct event_spec *event, struct error *error)
{
	auto_free char *whole = xasprintf("%s:%s", system, name);

	return tracepoint_find(host, system, name, &event->attr, error) ||
	       (error->usage && refuse_name(host, whole, error));
}

/* PMU/TERMS/[MODIFIERS], where a generic event or a tracepoint may stand for the PMU. */
static bool parse_with_terms(const struct host *host, char *rest, struct event_spec *event,
			     struct error *error)
{
	char *tracepoint = strsep(&rest, "/");
	const char *name = strsep(&tracepoint, ":"), *terms = strsep(&rest, "/");

	if (!rest)
		return fail_usage(error, _("event %s lacks its closing /"), event->name);
	if (tracepoint && !find_tracepoint(host, name, tracepoint, event, error))
		return false;
	const char *pmu = tracepoint || find_generic(name, &event->attr) ? NULL : name;

	return pmu_apply_terms(host, pmu, terms, event, error) &&
	       apply_modifiers(rest + (*rest == ':'), event, error);
}

static bool parse_event(const struct host *host, char *text, struct event_spec *event,
			struct error *error)
{
	snprintf(event->name, sizeof event->name, "%s", text);
	if (text_after(text, "mem:"))
		return parse_breakpoint(text + strlen("mem:"), event, error);
	if (strchr(text, '/'))
		return parse_with_terms(host, text, event, error);
	const char *name = strsep(&text, ":");

	if (find_generic(name, &event->attr))
		return apply_modifiers(text, event, error);
	if (text && !consists_of(text, MODIFIERS)) {
		const char *tracepoint = strsep(&text, ":");

		return find_tracepoint(host, name, tracepoint, event, error) &&
		       apply_modifiers(text, event, error);
	}
	auto_free char *pmu = pmu_with_event(host, name);

	if (!pmu)
		return refuse_name(host, name, error);
	return pmu_apply_terms(host, pmu, name, event, error) &&
	       apply_modifiers(text, event, error);
}

/* Commas between a PMU's slashes separate terms, not events. */
static size_t event_length(const char *text)
{
	size_t length = strcspn(text, ",/");

	if (text[length] == '/' && !text_after(text, "mem:"))
		length += 1 + strcspn(text + length + 1, "/");
	return length + strcspn(text + length, ",");
}

bool event_list_parse(const struct host *host, const char *list, event_spec_vec *events,
		      struct error *error)
{
	size_t before = events->count;

	if (strchr(list, '{'))
		return fail_usage(
			error, _("event groups are not supported; list the events without braces"));
	while (*(list += strspn(list, ", \t\r\n"))) {
		size_t length = event_length(list);
		auto_free char *text = xstrndup(list, length);
		struct event_spec event = { 0 };

		if (events->count == MAX_EVENTS)
			return fail_usage(error, _("at most %d events can be sampled at once"),
					  MAX_EVENTS);
		if (!parse_event(host, text_trim(text), &event, error))
			return false;
		vec_push(events, event);
		list += length;
	}
	return events->count > before || fail_usage(error, _("the list of events is empty"));
}

void event_names(const struct host *host, string_vec *names, string_vec *tracepoints)
{
	uint64_t config;

	for (size_t i = 0; i < COUNT_OF(generic_events); i++)
		vec_push(names, xstrdup(generic_events[i].name));
	for (size_t i = 0; i < CACHE_EVENTS; i++)
		vec_push(names, cache_event(i, &config));
	pmu_event_names(host, names);
	tracepoint_names(host, tracepoints);
}

void event_name_by_attr(struct event_spec *event)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t config;

	snprintf(event->name, sizeof event->name, "%" PRIu32 ":0x%" PRIx64, attr->type,
		 (uint64_t)attr->config);
	for (size_t i = 0; i < COUNT_OF(generic_events); i++)
		if (attr->type == generic_events[i].type &&
		    (uint32_t)attr->config == generic_events[i].config)
			snprintf(event->name, sizeof event->name, "%s", generic_events[i].name);
	for (size_t i = 0; attr->type == PERF_TYPE_HW_CACHE && i < CACHE_EVENTS; i++) {
		auto_free char *name = cache_event(i, &config);

		if (config == (uint32_t)attr->config)
			snprintf(event->name, sizeof event->name, "%s", name);
	}
}
