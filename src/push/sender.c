#include "push/sender.h"

#include "base/log.h"
#include "base/number.h"
#include "os/mutex.h"
#include "os/safe_open.h"
#include "push/base64.h"
#include "push/endpoint.h"
#include "push/headers.h"
#include "push/http.h"
#include "push/limits.h"
#include "push/request.h"
#include "push/secrets.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/utsname.h>

#define FIRST_BACK_OFF (500 * MILLISECOND)
#define LONGEST_BACK_OFF MINUTE
#define LONGEST_RETRY_AFTER (10 * MINUTE)
#define REFUSALS_LOGGED_EVERY (10 * MINUTE)

enum verdict {
	ACCEPTED,
	INVALID, /* the profile is at fault */
	/* With these, any profile would have failed: */
	UNAVAILABLE,
	DENIED,
	MISDIRECTED,
};

struct sender {
	const struct host *host;
	struct http *http;
	struct endpoint endpoint;
	label_vec labels;
	char *headers_path; /* or NULL */
	string_vec headers, secrets;

	uint64_t not_before; /* by the server's limit or its wish */
	uint64_t retry_at;   /* by our own choice, so it does not hold for the last attempt */
	uint64_t back_off;

	/* For the log: */
	uint64_t outage_start;
	unsigned logged_verdicts; /* of this outage, as bits; 0 if there is none */
	bool is_skipping;
	uint64_t next_refusal_log;
	size_t refusals;

	pthread_mutex_t mutex;
	pthread_cond_t stopped;
	uint64_t deadline; /* FOREVER until it is stopped */
};

struct time_text {
	char text[32];
};

static struct time_text format_time(uint64_t wall)
{
	struct time_text time = { "" };

	strftime(time.text, sizeof time.text, "%FT%TZ",
		 gmtime_r(&(time_t){ (time_t)(wall / SECOND) }, &(struct tm){ 0 }));
	return time;
}

static uint64_t random_up_to(uint64_t most)
{
	uint64_t bits;

	if (getrandom(&bits, sizeof bits, GRND_NONBLOCK) != sizeof bits)
		bits = hash_mix(0, clock_now());
	return bits % (most + 1);
}

static void add_credentials(string_vec *headers, char *credentials)
{
	struct buffer header = { 0 };

	buffer_add(&header, "Authorization: Basic ");
	base64_encode(&header, &(struct buffer){ credentials, strlen(credentials) });
	vec_push(headers, buffer_take(&header));
}

/* Takes the descriptor of the headers file, if there is one. A failure changes nothing. */
static bool load_headers(struct sender *sender, int fd, struct error *error)
{
	auto_close int file = fd;
	string_vec headers = { 0 };

	if (sender->headers_path && !headers_read(file, sender->headers_path, &headers, error)) {
		string_vec_free(&headers);
		return false;
	}
	if (sender->endpoint.credentials && !headers_have(&headers, "Authorization"))
		add_credentials(&headers, sender->endpoint.credentials);
	vec_foreach(header, &headers)
		secrets_add_header(&sender->secrets, *header);
	vec_push(&headers, xstrdup("Content-Type: application/json"));
	string_vec_free(&sender->headers);
	sender->headers = headers;
	return true;
}

static bool set_up(struct sender *sender, const struct push_settings *settings, struct error *error)
{
	const char *path = settings->headers_path;
	struct utsname system = { 0 };
	auto_labels label_vec users = { 0 };

	if (!endpoint_parse(&sender->endpoint, settings->url, error) ||
	    !labels_parse(&users, &settings->labels, error))
		return false;
	if (uname(&system) == 0 && *system.nodename)
		labels_set(&sender->labels, "host", system.nodename);
	vec_foreach(label, &users)
		labels_set(&sender->labels, label->name, label->value);
	secrets_add(&sender->secrets, sender->endpoint.credentials);
	secrets_add(&sender->secrets, sender->endpoint.query);
	secrets_add(&sender->secrets, strchr(sender->endpoint.url, '?'));
	sender->headers_path = path ? xstrdup(path) : NULL;
	/* At the start it may be a pipe, as from a shell's <(...). */
	return load_headers(sender, path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : -1,
			    error) &&
	       (sender->http = http_create(error));
}

struct sender *sender_create(const struct push_settings *settings, const struct host *host,
			     struct error *error)
{
	struct sender *sender = xmalloc(sizeof *sender);

	*sender = (struct sender){
		host,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.deadline = FOREVER,
	};
	condition_init(&sender->stopped);
	if (!set_up(sender, settings, error)) {
		sender_destroy(sender);
		return NULL;
	}
	log_info("pushing to %s every %g s", sender->endpoint.shown, to_seconds(settings->every));
	return sender;
}

void sender_destroy(struct sender *sender)
{
	if (!sender)
		return;
	http_destroy(sender->http);
	endpoint_release(&sender->endpoint);
	labels_free(&sender->labels);
	free(sender->headers_path);
	string_vec_free(&sender->headers);
	string_vec_free(&sender->secrets);
	free(sender);
}

static enum verdict judge(long status)
{
	if (status / 100 == 2)
		return ACCEPTED;
	if (status == 401 || status == 403 || status == 407)
		return DENIED;
	if (status / 100 == 3 || status == 404 || status == 405)
		return MISDIRECTED;
	return status / 100 == 4 && status != 408 && status != 429 ? INVALID : UNAVAILABLE;
}

static void describe(const struct sender *sender, const struct http_answer *answer,
		     struct buffer *out)
{
	enum verdict verdict = judge(answer->status);

	if (!answer->status) {
		buffer_add(out, buffer_text(&answer->text));
		return;
	}
	buffer_printf(out, "HTTP %ld", answer->status);
	/* These answers are the likeliest to quote the credentials or the URL. */
	if (verdict == DENIED) {
		buffer_add(out, "; check the credentials and the tenant in --push-headers");
	} else if (verdict == MISDIRECTED) {
		buffer_add(out, "; check the URL, which must not redirect");
	} else if (answer->text.length) {
		buffer_add(out, ": ");
		secrets_hide(&sender->secrets, answer->text.bytes, out);
	}
}

static void note_failure(struct sender *sender, const struct http_answer *answer)
{
	auto_buffer struct buffer cause = { 0 };
	unsigned bit = 1u << judge(answer->status);

	if (!sender->logged_verdicts)
		sender->outage_start = clock_now();
	if (sender->logged_verdicts & bit)
		return;
	sender->logged_verdicts |= bit;
	describe(sender, answer, &cause);
	log_warning("cannot push to %s, so profiles wait in the store for up to an hour: %s",
		    sender->endpoint.shown, buffer_text(&cause));
}

static void note_refusal(struct sender *sender, const struct push_profile *profile,
			 const struct http_answer *answer)
{
	auto_buffer struct buffer cause = { 0 };

	sender->refusals++;
	if (clock_now() < sender->next_refusal_log)
		return;
	sender->next_refusal_log = clock_now() + REFUSALS_LOGGED_EVERY;
	describe(sender, answer, &cause);
	log_warning("the profile of %s from %s was refused, and is dropped (%zu so far): %s",
		    profile->service, format_time(profile->time).text, sender->refusals,
		    buffer_text(&cause));
}

static void note_recovery(struct sender *sender, const struct push_profile *profile)
{
	if (sender->logged_verdicts)
		log_warning("pushing works again after %.0f s",
			    to_seconds(clock_now() - sender->outage_start));
	if (sender->is_skipping)
		log_warning("pushing goes on with what was recorded from %s",
			    format_time(profile->time).text);
	sender->logged_verdicts = 0;
	sender->is_skipping = false;
	sender->back_off = 0;
}

void sender_note_skip(struct sender *sender, uint64_t time)
{
	if (!sender->is_skipping)
		log_warning("what was recorded from %s is not pushed, as it is %s",
			    format_time(time).text,
			    time < host_wall_time(sender->host) ? "older than the server's hour"
								: "ahead of the clock");
	sender->is_skipping = true;
}

static void schedule_retry(struct sender *sender, const struct http_answer *answer)
{
	uint64_t now = clock_now();

	sender->back_off = CLAMP(2 * sender->back_off, FIRST_BACK_OFF, LONGEST_BACK_OFF);
	sender->not_before =
		MAX(sender->not_before, now + MIN(answer->retry_after, LONGEST_RETRY_AFTER));
	sender->retry_at = MAX(sender->not_before, now + sender->back_off / 2) +
			   random_up_to(sender->back_off / 2);
}

/* Returns whether that has settled the profile. */
static bool attempt(struct sender *sender, const struct push_profile *profile,
		    const struct buffer *body)
{
	/* A token may have been renewed. */
	if (sender->headers_path && sender->logged_verdicts & 1u << DENIED)
		load_headers(sender, open_regular(sender->headers_path), &(struct error){ 0 });
	struct http_answer answer =
		http_post(sender->http, sender->endpoint.url, &sender->headers, body);
	enum verdict verdict = judge(answer.status);

	sender->not_before = clock_now() + profile->size * SECOND / PUSHED_BYTES_A_SECOND;
	if (verdict > INVALID) {
		note_failure(sender, &answer);
		schedule_retry(sender, &answer);
	} else {
		note_recovery(sender, profile);
	}
	if (verdict == INVALID)
		note_refusal(sender, profile, &answer);
	buffer_deinit(&answer.text);
	return verdict <= INVALID;
}

/* Returns false if the turn would come after the deadline. */
static bool await_turn(struct sender *sender, bool *is_last)
{
	HOLD(held, &sender->mutex);

	for (;;) {
		*is_last = sender->deadline != FOREVER;
		uint64_t now = clock_now(),
			 turn = MAX(sender->not_before, *is_last ? 0 : sender->retry_at);

		if (MAX(turn, now) >= sender->deadline)
			return false;
		if (now >= turn)
			return true;
		condition_wait_until(&sender->stopped, &sender->mutex, turn);
	}
}

bool sender_deliver(struct sender *sender, const struct push_profile *profile)
{
	auto_buffer struct buffer body = { 0 };

	request_write(&body, profile, &sender->labels);
	for (bool is_last = false; !is_last && await_turn(sender, &is_last);) {
		uint64_t now = host_wall_time(sender->host);

		if (profile->time + MAX_PUSHED_AGE < now || profile->time > now + MAX_PUSHED_LEAD) {
			sender_note_skip(sender, profile->time);
			return true;
		}
		if (attempt(sender, profile, &body))
			return true;
	}
	return false;
}

void sender_delay(struct sender *sender, uint64_t longest)
{
	uint64_t time = clock_now() + random_up_to(longest);

	sender->retry_at = MAX(sender->retry_at, time);
}

void sender_stop(struct sender *sender, uint64_t deadline)
{
	HOLD(held, &sender->mutex);

	sender->deadline = deadline;
	http_set_deadline(sender->http, deadline);
	pthread_cond_broadcast(&sender->stopped);
}
