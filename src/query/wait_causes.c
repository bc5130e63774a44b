#include "query/wait_causes.h"

#include "query/wait_names.h"

/* A stack with so few frames and no names is taken for the outer loop of its thread. */
enum {
	SHALLOW = 3
};

struct known_traits {
	struct name_traits of_name;
	bool is_known, is_in_libc;
};

/* What the frames from the root down to one say. The functions are 0 until there is one. */
struct stack_reading {
	uint32_t telling;
	uint32_t outside_libc; /* the innermost, but for a runtime's own below a script's */
	uint32_t innermost;    /* in user space; else outside the scheduler; else a label */
	uint8_t depth;         /* how many frames are outside libc, up to a few */
	uint8_t reason;
	uint8_t intent; /* the outermost from the telling caller on */
	bool is_read, has_script, is_in_scheduler;
	bool is_for_work, takes_work, is_background, is_interrupt;
};

void wait_causes_init(struct wait_causes *causes, struct namer *namer)
{
	*causes = (struct wait_causes){ namer, .causes = INTERNER_OF(struct wait_cause) };
}

void wait_causes_deinit(struct wait_causes *causes)
{
	vec_free(&causes->of_function);
	vec_free(&causes->of_stack);
	interner_clear(&causes->causes);
}

void wait_causes_begin(struct wait_causes *causes)
{
	const struct namer *namer = causes->namer;
	uint64_t signature = hash_mix(namer->generation, namer->dsos->names_version) | 1;

	if (causes->generation != namer->generation)
		wait_causes_deinit(causes);
	if (causes->signature != signature)
		vec_free(&causes->of_stack);
	causes->generation = namer->generation;
	causes->signature = signature;
}

void wait_causes_end(struct wait_causes *causes)
{
	if (causes->namer->waiting)
		causes->signature = 0;
}

static struct known_traits traits_of(struct wait_causes *causes, uint32_t id)
{
	vec_extend(&causes->of_function, (size_t)id + 1);
	struct known_traits *known = &causes->of_function.items[id];
	const struct function_key *key = &namer_at(causes->namer, id)->key;
	const char *name = namer_text(causes->namer, key->symbol);

	if (known->is_known)
		return *known;
	known->is_known = true;
	known->is_in_libc = is_in_libc(namer_text(causes->namer, key->dso_name), name);
	if (key->nameless_in || namer_at(causes->namer, id)->unknown)
		known->of_name.is_generic = true;
	else
		known->of_name = key->kind == CODE_KERNEL
					 ? traits_of_kernel_name(name)
					 : traits_of_user_name(name, known->is_in_libc);
	return *known;
}

/* An inner function knows better, but all that a page fault leads to is that fault. */
static void read_reason(struct stack_reading *reading, struct name_traits traits)
{
	if (!traits.reason || reading->reason == REASON_FAULT)
		return;
	reading->is_for_work = traits.is_for_work;
	reading->reason = traits.reason;
}

static void read_user_frame(struct stack_reading *reading, uint32_t function, enum role role,
			    struct known_traits known)
{
	struct name_traits traits = known.of_name;
	bool serves_script = reading->has_script && role != ROLE_SCRIPT && role != ROLE_NONE &&
			     role != ROLE_LIBRARY;

	reading->has_script |= role == ROLE_SCRIPT;
	reading->innermost = function;
	if (!known.is_in_libc && !serves_script) {
		reading->outside_libc = function;
		reading->depth = MIN(reading->depth + 1, SHALLOW + 1);
	}
	if (!traits.is_generic && !serves_script)
		*reading = (struct stack_reading){ function, function, function, reading->depth,
						   .has_script = reading->has_script };
	if (!reading->intent || traits.is_mutex)
		reading->intent = traits.intent;
	if (!serves_script && !known.is_in_libc) {
		reading->takes_work |= traits.takes_work;
		reading->is_background |= traits.is_background;
	}
	read_reason(reading, traits);
}

static struct stack_reading read_frame(struct wait_causes *causes, struct stack_reading reading,
				       uint32_t location)
{
	uint32_t function = namer_function(causes->namer, location);
	struct function_key key = namer_at(causes->namer, function)->key;
	enum code_kind outer = reading.innermost
				       ? namer_at(causes->namer, reading.innermost)->key.kind
				       : CODE_LABEL;

	if (key.kind == CODE_KERNEL) {
		struct name_traits traits = traits_of(causes, function).of_name;

		reading.is_in_scheduler |=
			traits.is_generic && !namer_at(causes->namer, function)->unknown;
		if (outer == CODE_LABEL || (outer == CODE_KERNEL && !reading.is_in_scheduler))
			reading.innermost = function;
		reading.is_interrupt |= traits.is_interrupt;
		read_reason(&reading, traits);
	} else if (key.kind != CODE_LABEL) {
		read_user_frame(&reading, function, key.role, traits_of(causes, function));
	} else if (outer == CODE_LABEL) {
		reading.innermost = function;
	}
	reading.is_read = true;
	return reading;
}

static struct stack_reading read_stack(struct wait_causes *causes, uint32_t stack)
{
	if (!stack)
		return (struct stack_reading){ 0 };
	vec_extend(&causes->of_stack, (size_t)stack + 1);
	if (!causes->of_stack.items[stack].is_read) {
		struct stack_node node = *(const struct stack_node *)interner_at(
			&causes->namer->profile->stacks, stack);
		struct stack_reading reading =
			read_frame(causes, read_stack(causes, node.parent), node.location);

		causes->of_stack.items[stack] = reading;
	}
	return causes->of_stack.items[stack];
}

/* The tracer's word is certain but for a page fault, and for what the program means by its call. */
static enum wait_reason reason_of_sleep(const struct stack_reading *reading,
					const struct wait_details *details)
{
	enum wait_reason reason = details->reason;
	bool is_unknown = (!reason || reason == REASON_OTHER) && !reading->reason &&
			  !details->waker && !details->is_for_work;

	if (reading->reason == REASON_FAULT || !reason || reason == REASON_OTHER)
		reason = reading->reason ? reading->reason : REASON_OTHER;
	if ((reading->intent == INTENT_LOCK && (reason == REASON_POLL || is_unknown)) ||
	    (reading->intent == INTENT_SIGNAL && is_unknown))
		return REASON_LOCK;
	if (reading->intent == INTENT_SLEEP && details->waker != WAKER_THREAD &&
	    (reason == REASON_LOCK || reason == REASON_POLL))
		return REASON_TIMER;
	return reason;
}

/* A lock and a sleep can hold up a request, so they are idle only if something speaks for that. */
static bool is_idle(const struct wait_causes *causes, const struct stack_reading *reading,
		    const struct wait_details *details, enum wait_reason reason)
{
	enum role role =
		reading->telling ? namer_at(causes->namer, reading->telling)->key.role : ROLE_NONE;
	bool is_runtimes_own = !reading->has_script && role != ROLE_NONE;
	bool is_aside = details->before_watching || reading->is_background || is_runtimes_own;
	bool is_in_outer_loop =
		reading->depth && reading->depth <= (reading->telling ? 1 : SHALLOW);

	switch (reason) {
	case REASON_LOCK:
		return reading->intent == INTENT_SIGNAL &&
		       (is_aside || is_in_outer_loop || reading->takes_work ||
			details->waker == WAKER_TIMER);
	case REASON_TIMER:
	case REASON_CHILD:
		return (details->is_for_work && reading->intent != INTENT_SLEEP) || is_aside;
	case REASON_DISK:
	case REASON_FAULT:
		return false;
	default:
		return details->is_for_work ||
		       (reading->is_for_work &&
			(reason != REASON_POLL || details->reason != reason ||
			 details->before_watching));
	}
}

uint32_t wait_cause_of(struct wait_causes *causes, const struct cell_key *cell)
{
	const struct profile *profile = causes->namer->profile;
	struct stack_reading reading =
		read_frame(causes, read_stack(causes, cell->callers), cell->leaf);
	struct context context = profile_context_at(profile, cell->context);
	struct wait_details details = profile_wait_details(profile, &context);
	struct wait_cause cause = { reading.telling        ? reading.telling
				    : reading.outside_libc ? reading.outside_libc
							   : reading.innermost };

	if (context.state == TASK_PREEMPTED) {
		/* No function tells why there was no CPU for it, so its label stands in. */
		cause.caller = namer_function(causes->namer, cell->leaf);
		cause.reason =
			details.reason == REASON_THROTTLED ? REASON_THROTTLED : REASON_RUNQUEUE;
	} else if (context.state == TASK_SLEEPING) {
		cause.reason = reason_of_sleep(&reading, &details);
		cause.is_idle = is_idle(causes, &reading, &details, cause.reason);
	}
	return intern(&causes->causes, &cause, sizeof cause);
}

struct waker_place wait_causes_find_waker(struct wait_causes *causes, uint32_t stack)
{
	struct stack_reading reading = read_stack(causes, stack);

	return (struct waker_place){ reading.outside_libc, reading.is_interrupt };
}
