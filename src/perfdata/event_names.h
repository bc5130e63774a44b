/*
 * Finds what a recording calls its events. Which of these sources it has, and whether they come
 * before or after the events, depends on its form and on the tool that wrote it.
 */
#pragma once

#include "perfdata/catalogue.h"

/* The feature that describes all events, in their order. */
void event_names_add_descriptions(struct catalogue *catalogue, struct cursor in);

/* Gives a new event the name that an earlier description had for it. */
void event_names_apply_early(struct catalogue *catalogue);

/* The body of a record that updates one event, or of an old one that names a tracepoint. */
void event_names_add_update(struct catalogue *catalogue, struct cursor in);
void event_names_add_type(struct catalogue *catalogue, struct cursor in);

/* The tracepoints' formats, which may be cut off. */
void event_names_add_tracing_data(struct catalogue *catalogue, struct cursor in);

/* Gives the events that are shown the names that came after they had been placed. */
void event_names_refresh(const struct catalogue *catalogue, event_spec_vec *shown);
