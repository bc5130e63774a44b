#include "push/http.h"

#include "base/i18n.h"

#ifdef HAVE_CURL

#include "base/clock.h"
#include "base/number.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdatomic.h>

#define MAX_ANSWER (2 * KIB)
#define CONNECT_SECONDS 10L
#define REQUEST_SECONDS 60L

/* Linking the library would load it and dozens of others at every start. */
#define FUNCTIONS(X)           \
	X(global_init)         \
	X(easy_init)           \
	X(easy_setopt)         \
	X(easy_getinfo)        \
	X(easy_strerror)       \
	X(easy_cleanup)        \
	X(multi_init)          \
	X(multi_add_handle)    \
	X(multi_perform)       \
	X(multi_poll)          \
	X(multi_wakeup)        \
	X(multi_info_read)     \
	X(multi_remove_handle) \
	X(multi_cleanup)       \
	X(slist_append)        \
	X(slist_free_all)

struct library {
#define DECLARE(name) __typeof__(curl_##name) *(name);
	FUNCTIONS(DECLARE)
};

struct http {
	struct library curl;
	CURL *easy;
	CURLM *multi; /* unlike curl_easy_perform(), it can be woken */
	_Atomic uint64_t deadline;
};

static bool load(struct library *curl)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_NODELETE);

	if (!library)
		library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY | RTLD_NODELETE);
#define FIND(name) &&(curl->name = (__typeof__(curl->name))dlsym(library, "curl_" #name))
	return library FUNCTIONS(FIND);
}

static size_t keep_answer(char *bytes, size_t size, size_t count, void *context)
{
	struct buffer *text = context;

	buffer_append(text, bytes, MIN(count, MAX_ANSWER - text->length));
	return count;
}

static void configure(struct http *http)
{
	const struct library *curl = &http->curl;
	const char *certificates = secure_getenv("SSL_CERT_FILE");

	curl->easy_setopt(http->easy, CURLOPT_NOSIGNAL, 1L);
	curl->easy_setopt(http->easy, CURLOPT_USERAGENT, PACKAGE "/" PACKAGE_VERSION);
	curl->easy_setopt(http->easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl->easy_setopt(http->easy, CURLOPT_TIMEOUT, REQUEST_SECONDS);
	curl->easy_setopt(http->easy, CURLOPT_WRITEFUNCTION, keep_answer);
	if (certificates && *certificates)
		curl->easy_setopt(http->easy, CURLOPT_CAINFO, certificates);
}

struct http *http_create(struct error *error)
{
	struct library curl;

	if (!load(&curl)) {
		const char *problem = dlerror();

		error_set(error, false, _("--push needs libcurl 7.68 or later; install it (%s)"),
			  problem ? problem : "libcurl.so.4");
		return NULL;
	}
	struct http *http = xcalloc(1, sizeof *http);

	http->curl = curl;
	http->deadline = FOREVER;
	if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(http->easy = curl.easy_init()) ||
	    !(http->multi = curl.multi_init())) {
		error_set(error, false, _("libcurl, which --push needs, cannot start"));
		http_destroy(http);
		return NULL;
	}
	configure(http);
	return http;
}

void http_destroy(struct http *http)
{
	if (!http)
		return;
	http->curl.easy_cleanup(http->easy);
	http->curl.multi_cleanup(http->multi);
	free(http);
}

static CURLcode transfer(struct http *http)
{
	const struct library *curl = &http->curl;
	int running = 0;

	curl->multi_add_handle(http->multi, http->easy);
	while (curl->multi_perform(http->multi, &running) == CURLM_OK && running &&
	       clock_now() < http->deadline)
		curl->multi_poll(http->multi, NULL, 0, clock_timeout(http->deadline), NULL);
	const CURLMsg *message = curl->multi_info_read(http->multi, &(int){ 0 });
	CURLcode outcome = message ? message->data.result : CURLE_OPERATION_TIMEDOUT;

	curl->multi_remove_handle(http->multi, http->easy);
	return outcome;
}

/* The library's detailed messages are not used, since they can quote a proxy's URL. */
static void describe_failure(struct http *http, CURLcode outcome, struct buffer *text)
{
	long problem = 0;

	http->curl.easy_getinfo(http->easy, CURLINFO_OS_ERRNO, &problem);
	buffer_add(text, http->curl.easy_strerror(outcome));
	if (problem && outcome == CURLE_COULDNT_CONNECT)
		buffer_printf(text, " (%s)", strerror((int)problem));
}

struct http_answer http_post(struct http *http, const char *url, const string_vec *headers,
			     const struct buffer *body)
{
	const struct library *curl = &http->curl;
	struct http_answer answer = { 0 };
	/* Without this, it would ask before it sends a large body. */
	struct curl_slist *list = curl->slist_append(NULL, "Expect:");
	curl_off_t seconds = 0;

	vec_foreach(header, headers)
		if (!list || !curl->slist_append(list, *header))
			abort(); /* out of memory */
	curl->easy_setopt(http->easy, CURLOPT_URL, url);
	curl->easy_setopt(http->easy, CURLOPT_HTTPHEADER, list);
	curl->easy_setopt(http->easy, CURLOPT_POSTFIELDS, buffer_text(body));
	curl->easy_setopt(http->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->length);
	curl->easy_setopt(http->easy, CURLOPT_WRITEDATA, &answer.text);
	CURLcode outcome = transfer(http);

	curl->easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &answer.status);
	curl->easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &seconds);
	curl->slist_free_all(list);
	answer.retry_after = (uint64_t)CLAMP(seconds, 0, (curl_off_t)(DAY / SECOND)) * SECOND;
	/* A final status counts even if its body was cut off. */
	if (answer.status < 200) {
		answer.status = 0;
		describe_failure(http, outcome, &answer.text);
	}
	return answer;
}

void http_set_deadline(struct http *http, uint64_t deadline)
{
	http->deadline = deadline;
	http->curl.multi_wakeup(http->multi);
}

#else

struct http *http_create(struct error *error)
{
	error_set(error, false, _("this heattop was built without libcurl, which --push needs"));
	return NULL;
}

void http_destroy(struct http *http)
{
}

struct http_answer http_post(struct http *http, const char *url, const string_vec *headers,
			     const struct buffer *body)
{
	return (struct http_answer){ 0 };
}

void http_set_deadline(struct http *http, uint64_t deadline)
{
}

#endif
