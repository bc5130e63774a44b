/* The thread that empties the rings before they overflow, however busy their consumer is. */
#pragma once

#include "record/order.h"
#include "sampling/rings/ring_set.h"

struct reader;

/* NULL, with errno set, for lack of descriptors or threads. */
struct reader *reader_create(void);
void reader_destroy(struct reader *reader);

/* The set stays the caller's, and must be removed before it is destroyed. */
void reader_add(struct reader *reader, struct ring_set *set);
void reader_remove(struct reader *reader, struct ring_set *set);

/* Readable once so much has piled up that it should be collected ahead of time. */
int reader_fd(const struct reader *reader);

/* Whether it holds any map or task records. */
bool reader_holds_changes(struct reader *reader);

/* Empties the rings into `order`. Returns a time up to which it then has every record. */
uint64_t reader_collect(struct reader *reader, struct order *order);
